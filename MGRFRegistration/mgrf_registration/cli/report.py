"""`mgrf report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.cli.console import exit_code, show, show_verdict
from mgrf_registration.cli.options import add_moved_scan_options
from mgrf_registration.report import REPORT_HTML, ReportContent, export_report, write_report
from mgrf_registration.store.evaluation import read_evaluation
from mgrf_registration.store.nodule_files import read_nodules
from mgrf_registration.store.results import adding_to, read_result, read_result_scans


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder, after any evaluate or nodules")
    parser.add_argument("--identify", action="store_true", help="include the patient's name and ID")
    parser.add_argument("--out", type=Path, metavar="FILE", help=f"in place of DIR/{REPORT_HTML}; CSVs go beside it")
    add_moved_scan_options(parser)


def run(arguments: Namespace) -> int:
    folder = arguments.folder
    result, errors, (nodules, days) = read_result(folder), read_evaluation(folder), read_nodules(folder)
    scans = read_result_scans(folder, arguments.baseline, arguments.followup)
    content = ReportContent(result, *scans, errors, nodules, days)
    if arguments.out:
        path = export_report(arguments.out, content, identify=arguments.identify)[0]
    else:
        with adding_to(folder) as staging:
            write_report(staging / REPORT_HTML, content, identify=arguments.identify)
        path = folder / REPORT_HTML
    if result.verdict != "good":
        show_verdict(result.verdict, result.reasons)
    show(f"Report: {path}")
    return exit_code(result.verdict)
