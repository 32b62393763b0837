"""`mgrf register`."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.job import FolderJob, run_job
from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.cli.console import exit_code, progress_bar, say, show, show_verdict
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
    job = FolderJob(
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
        result = run_job(job, progress=progress)
    show_verdict(result.verdict, result.reasons)
    show("Lungs: {:.2f} L at baseline, {:.2f} L at follow-up".format(*result.lung_litres))
    show(f"Result ({job.settings.stage}, {job.settings.metric}, {time.perf_counter() - start:.1f} s): {job.out}")
    if "warped" in job.write:
        say(WARPED_CAUTION)
    return exit_code(result.verdict)
