"""`mgrf evaluate`."""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from pathlib import Path

from mgrf_registration.cli.console import exit_code, say, show, show_table, show_verdict
from mgrf_registration.cli.options import add_pairing_options, positive_number
from mgrf_registration.landmarks.errors import LandmarkErrors, statistics_table
from mgrf_registration.store.evaluation import evaluate_files, write_evaluation
from mgrf_registration.store.results import adding_to, read_index

_MOST_LABELS_SHOWN = 8


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    formats = ".mrk.json, .fcsv, CSV, elastix points or bare columns"
    parser.add_argument("baseline_points", type=Path, metavar="BASELINE_POINTS", help=formats)
    parser.add_argument("followup_points", type=Path, metavar="FOLLOWUP_POINTS", help=formats)
    add_pairing_options(parser)
    parser.add_argument("--tolerance", type=positive_number, metavar="MM", help="default: the largest voxel dimension")


def run(arguments: Namespace) -> int:
    stored = read_index(arguments.folder)
    errors = evaluate_files(
        arguments.folder,
        (arguments.baseline_points, arguments.followup_points),
        convention=arguments.convention,
        pair_by=arguments.pair_by,
        tolerance_mm=arguments.tolerance,
    )
    try:
        with adding_to(arguments.folder) as staging:
            write_evaluation(errors, staging)
    except OSError as error:  # a result in a read-only archive can still be evaluated
        say(f"mgrf: The table was not saved in {arguments.folder}: {error.strerror}.")
    if stored["verdict"] != "good":
        show_verdict(stored["verdict"], stored["reasons"])
    show_errors(errors)
    return exit_code(stored["verdict"])


def show_errors(errors: LandmarkErrors) -> None:
    show(f"Landmark error in mm at {errors.flags.count('')} pairs; tolerance {errors.tolerance_mm:.3g} mm")
    show_table(statistics_table(errors.statistics_by_stage()))
    left_out = defaultdict(list)
    for pair, flag in zip(errors.pairs, errors.flags, strict=True):
        if flag:
            left_out[flag].append(pair.label)
    for flag, labels in left_out.items():
        more = len(labels) - _MOST_LABELS_SHOWN
        show(f"Not counted ({flag}): {', '.join(labels[:_MOST_LABELS_SHOWN])}" + f" and {more} more" * (more > 0))
