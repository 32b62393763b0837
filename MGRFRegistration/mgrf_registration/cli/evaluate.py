"""`mgrf evaluate`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.evaluation import evaluate
from mgrf_registration.api.results import add_to_result, read_result
from mgrf_registration.base.errors import WouldOverwrite
from mgrf_registration.base.messages import describe
from mgrf_registration.cli.console import exit_code, say, show, show_doubts
from mgrf_registration.cli.options import add_pairing_options, positive_number


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    formats = ".mrk.json, .fcsv, CSV, elastix points or bare columns"
    parser.add_argument("baseline_points", type=Path, metavar="BASELINE_POINTS", help=formats)
    parser.add_argument("followup_points", type=Path, metavar="FOLLOWUP_POINTS", help=formats)
    add_pairing_options(parser)
    parser.add_argument("--tolerance", type=positive_number, metavar="MM", help="default: the largest voxel dimension")


def run(arguments: Namespace) -> int:
    result, files = read_result(arguments.folder), (arguments.baseline_points, arguments.followup_points)
    errors = evaluate(
        result, *files, convention=arguments.convention, pair_by=arguments.pair_by, tolerance_mm=arguments.tolerance
    )
    try:
        add_to_result(result, arguments.folder, errors=errors, inputs=files)
    except (OSError, WouldOverwrite) as error:  # a result in a read-only archive can still be evaluated
        say(f"mgrf: The table was not saved in {arguments.folder}. {describe(error)}")
    show_doubts(result.verdict, result.reasons)
    show(repr(errors))
    return exit_code(result.verdict)
