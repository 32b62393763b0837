"""`mgrf nodules`: follow marked nodules from one scan to the other."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from mgrf_registration.cli.console import exit_code, say, show, show_table, show_verdict
from mgrf_registration.cli.options import add_convention_option, add_moved_scan_options
from mgrf_registration.formats.points import read_landmarks
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.table import summary_table
from mgrf_registration.store.nodule_files import NODULES_CSV, NODULES_JSON, check_points, measure_into
from mgrf_registration.store.results import SCANS, adding_to, read_result, read_result_scans, read_scan_grids


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    parser.add_argument("points", type=Path, metavar="POINTS", help="one point in each nodule, as any landmark file")
    parser.add_argument("--days", type=int, metavar="N", help="from baseline to follow-up; default: the DICOM dates")
    parser.add_argument("--marked-on", choices=SCANS, default="baseline", help="the scan that the points are in")
    add_convention_option(parser)
    add_moved_scan_options(parser)


def run(arguments: Namespace) -> int:
    folder = arguments.folder
    grid = read_scan_grids(folder)[SCANS.index(arguments.marked_on)]
    points = read_landmarks(arguments.points, convention=arguments.convention, grid=grid)
    check_points(points)
    with adding_to(folder) as staging:
        result = read_result(folder)
        baseline, followup = read_result_scans(folder, arguments.baseline, arguments.followup)
        nodules, days = measure_into(staging, result, baseline, followup, points, arguments.days, arguments.marked_on)
    if result.verdict != "good":
        show_verdict(result.verdict, result.reasons)
    show_nodules(nodules, days)
    if days is None:
        say("The scans carry no dates. Give --days for doubling times.")
    say(f"Wrote {folder / NODULES_JSON} and {NODULES_CSV}.")
    return exit_code(result.verdict)


def show_nodules(nodules: Sequence[Nodule], days: float | None) -> None:
    show_table(summary_table(nodules, days))
    labels_by_note: dict[str, list[str]] = {}
    for nodule in nodules:
        for note in nodule.notes(days):
            labels_by_note.setdefault(note, []).append(nodule.label)
    for note, labels in labels_by_note.items():
        show(f"{', '.join(labels)}: {note}")
