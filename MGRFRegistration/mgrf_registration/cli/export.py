"""`mgrf export`: nodules and images as DICOM, or outlines as .seg.nrrd."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from mgrf_registration.api.export import add_outlines, export_dicom, export_outlines
from mgrf_registration.api.export_dicom import IMAGES
from mgrf_registration.api.nodules import read_nodules
from mgrf_registration.api.results import read_result
from mgrf_registration.cli.console import exit_code, progress_bar, say, show, show_doubts
from mgrf_registration.cli.options import add_moved_scan_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder, after any nodules")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--dicom", type=Path, metavar="FOLDER", help="write DICOM objects, which name the patient")
    target.add_argument("--outlines", type=Path, metavar="FOLDER", help="write .seg.nrrd files here; default: DIR")
    parser.add_argument(
        "--images", nargs="*", choices=IMAGES, default=IMAGES, help="the CT series for --dicom; default: both"
    )
    add_moved_scan_options(parser)


def run(arguments: Namespace) -> int:
    folder = arguments.folder
    result, nodules = read_result(folder, arguments.baseline, arguments.followup), read_nodules(folder)
    if arguments.dicom:
        with progress_bar() as progress:
            written = export_dicom(result, arguments.dicom, nodules=nodules, images=arguments.images, progress=progress)
        if not nodules:
            say("No nodules were measured, so there are no outlines or measurements. `mgrf nodules` adds them.")
    elif arguments.outlines:
        written = export_outlines(result, arguments.outlines, nodules)
    else:
        written = add_outlines(result, folder, nodules)
    show_doubts(result.verdict, result.reasons)
    _show_written(written, arguments.dicom)
    return exit_code(result.verdict)


def _show_written(written: list[Path], dicom_folder: Path | None) -> None:
    entries = Counter(path.parent if dicom_folder and path.parent != dicom_folder else path for path in written)
    for path, count in entries.items():
        show(f"Wrote {path}" + (f" ({count} slices, warped: not for measuring)" if path.is_dir() else ""))
