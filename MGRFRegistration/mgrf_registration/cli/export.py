"""`mgrf export`: nodules and images as DICOM, or outlines as .seg.nrrd."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from mgrf_registration.api.export import add_outlines, export_dicom, export_outlines
from mgrf_registration.api.export_dicom import IMAGES
from mgrf_registration.api.export_study import export_study_dicom, export_study_outlines
from mgrf_registration.api.nodules import read_nodules
from mgrf_registration.api.results import read_result
from mgrf_registration.api.study import Study
from mgrf_registration.api.study_folders import read_histories, read_study
from mgrf_registration.base.monitor import Progress
from mgrf_registration.cli.console import exit_code, progress_bar, say, show, show_doubts
from mgrf_registration.cli.options import add_moved_scan_options
from mgrf_registration.pair.result import Result
from mgrf_registration.store.study_files import STUDY_JSON


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result or study folder, after any nodules")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--dicom", type=Path, metavar="FOLDER", help="write DICOM objects, which name the patient")
    target.add_argument("--outlines", type=Path, metavar="FOLDER", help="write .seg.nrrd files here; default: DIR")
    parser.add_argument(
        "--images", nargs="*", choices=IMAGES, default=IMAGES, help="the CT series for --dicom; default: both"
    )
    add_moved_scan_options(parser)


def run(arguments: Namespace) -> int:
    is_study = (arguments.folder / STUDY_JSON).is_file()
    with progress_bar() as progress:
        exported, written = (_export_study if is_study else _export_pair)(arguments, progress)
    show_doubts(exported.verdict, exported.reasons)
    _show_written(written, arguments.dicom)
    if arguments.dicom and not any(path.parent == arguments.dicom for path in written):
        say("No nodule has been outlined, so there are no outlines or measurements.")
    return exit_code(exported.verdict)


def _export_pair(arguments: Namespace, progress: Progress) -> tuple[Result, list[Path]]:
    folder = arguments.folder
    result, nodules = read_result(folder, arguments.baseline, arguments.followup), read_nodules(folder)
    if arguments.dicom:
        return result, export_dicom(
            result, arguments.dicom, nodules=nodules, images=arguments.images, progress=progress
        )
    if arguments.outlines:
        return result, export_outlines(result, arguments.outlines, nodules)
    return result, add_outlines(result, folder, nodules)


def _export_study(arguments: Namespace, progress: Progress) -> tuple[Study, list[Path]]:
    folder, images = arguments.folder, arguments.images
    study = read_study(folder, [scan for scan in (arguments.baseline, arguments.followup) if scan])
    histories = read_histories(folder)
    if arguments.dicom:
        return study, export_study_dicom(study, arguments.dicom, histories=histories, images=images, progress=progress)
    return study, export_study_outlines(study, arguments.outlines or folder / "outlines", histories)


def _show_written(written: list[Path], dicom_folder: Path | None) -> None:
    entries = Counter(path.parent if dicom_folder and path.parent != dicom_folder else path for path in written)
    for path, count in entries.items():
        show(f"Wrote {path}" + (f" ({count} slices, warped: not for measuring)" if path.is_dir() else ""))
