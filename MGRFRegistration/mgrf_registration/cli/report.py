"""`mgrf report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.nodules import read_nodules
from mgrf_registration.api.reports import add_report, write_report
from mgrf_registration.api.results import REPORT_HTML, read_landmark_errors, read_result
from mgrf_registration.cli.console import exit_code, show, show_doubts
from mgrf_registration.cli.options import add_moved_scan_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder, after any evaluate or nodules")
    parser.add_argument("--identify", action="store_true", help="include the patient's name and ID")
    parser.add_argument("--out", type=Path, metavar="FILE", help=f"in place of DIR/{REPORT_HTML}; CSVs go beside it")
    add_moved_scan_options(parser)


def run(arguments: Namespace) -> int:
    folder = arguments.folder
    result = read_result(folder, arguments.baseline, arguments.followup)
    if arguments.out:
        errors, nodules = read_landmark_errors(folder), read_nodules(folder)
        path = write_report(result, arguments.out, errors=errors, nodules=nodules, identify=arguments.identify)[0]
    else:
        path = add_report(result, folder, identify=arguments.identify)
    show_doubts(result.verdict, result.reasons)
    show(f"Report: {path}")
    return exit_code(result.verdict)
