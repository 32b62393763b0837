"""`mgrf nodules`: follow marked nodules from one scan to the other."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from mgrf_registration.api.nodules import follow_nodules, read_nodules
from mgrf_registration.api.results import add_to_result, read_result
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.cli.console import exit_code, say, show, show_doubts
from mgrf_registration.cli.options import add_convention_option, add_moved_scan_options
from mgrf_registration.store.index import path_in_result
from mgrf_registration.store.nodule_files import NODULES_CSV, NODULES_JSON


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    parser.add_argument("points", type=Path, metavar="POINTS", help="one point in each nodule, as any landmark file")
    parser.add_argument("--days", type=int, metavar="N", help="from baseline to follow-up; default: the DICOM dates")
    parser.add_argument("--marked-on", choices=SIDES, default="baseline", help="the scan that the points are in")
    add_convention_option(parser)
    add_moved_scan_options(parser)


def run(arguments: Namespace) -> int:
    folder = arguments.folder
    result = read_result(folder, arguments.baseline, arguments.followup)
    found = follow_nodules(
        result, arguments.points, days=arguments.days, marked_on=arguments.marked_on, convention=arguments.convention
    )
    with suppress(InputError):  # a damaged file is replaced
        found = found.with_corrections_of(read_nodules(folder))
    add_to_result(result, folder, nodules=found, inputs=[arguments.points])
    show_doubts(result.verdict, result.reasons)
    show(repr(found))
    if found.days is None:
        is_removed = any(scan.info.date_was_removed for scan in result.scans)
        cause = "A scan's date was removed, or is a placeholder" if is_removed else "The scans carry no dates"
        say(f"{cause}. Give --days for doubling times.")
    say(f"Wrote {folder / NODULES_JSON} and {path_in_result(folder, NODULES_CSV).name}.")
    return exit_code(result.verdict)
