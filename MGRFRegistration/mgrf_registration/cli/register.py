"""`mgrf register`."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.job import Job, run_job
from mgrf_registration.cli.console import exit_code, progress_bar, show, show_verdict
from mgrf_registration.cli.options import add_pairing_options, add_registration_options, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", type=Path, metavar="BASELINE", help="an image file or a DICOM folder")
    parser.add_argument("followup", type=Path, metavar="FOLLOWUP", help="an image file or a DICOM folder")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the result folder")
    for scan in ("baseline", "followup"):
        parser.add_argument(f"--{scan}-mask", type=Path, metavar="FILE", help="lungs, if not to be found automatically")
        parser.add_argument(f"--{scan}-series", metavar="N", help="the DICOM series' number or UID, if several")
    add_registration_options(parser)
    parser.add_argument(
        "--guides",
        type=Path,
        nargs=2,
        metavar=("BASELINE_POINTS", "FOLLOWUP_POINTS"),
        help="pairs that pull the registration: those marked as guides or, if none is, all",
    )
    add_pairing_options(parser)


def run(arguments: Namespace) -> int:
    start = time.perf_counter()
    job = Job(
        arguments.baseline,
        arguments.followup,
        arguments.out,
        baseline_mask=arguments.baseline_mask,
        followup_mask=arguments.followup_mask,
        baseline_series=arguments.baseline_series,
        followup_series=arguments.followup_series,
        guides=arguments.guides and tuple(arguments.guides),
        convention=arguments.convention,
        pair_by=arguments.pair_by,
        settings=settings_from(arguments),
        write=tuple(arguments.write),
    )
    with progress_bar() as progress:
        result, _, _ = run_job(job, progress=progress)
    show_verdict(result.verdict, result.reasons)
    lungs = (result.baseline_lungs, result.followup_lungs)
    before, after = (mask.array.sum() * mask.grid.voxel_mm3 / 1e6 for mask in lungs)
    show(f"Lungs: {before:.2f} L at baseline, {after:.2f} L at follow-up")
    show(f"Result ({job.settings.stage}, {job.settings.metric}, {time.perf_counter() - start:.1f} s): {job.out}")
    return exit_code(result.verdict)
