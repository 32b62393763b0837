"""`mgrf measure`: outline and measure marked nodules on one scan."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.measuring import measure_nodules
from mgrf_registration.cli.console import say, show
from mgrf_registration.cli.options import add_convention_option
from mgrf_registration.store.nodule_files import NODULES_CSV, NODULES_JSON


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scan", type=Path, metavar="SCAN", help="an image file or a DICOM folder")
    parser.add_argument("points", type=Path, metavar="POINTS", help="one point in each nodule, as any landmark file")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--series", metavar="N", help="a DICOM series' number or UID, if the folder holds several")
    add_convention_option(parser)


def run(arguments: Namespace) -> int:
    found = measure_nodules(arguments.scan, arguments.points, series=arguments.series, convention=arguments.convention)
    found.write(arguments.out, [arguments.scan, arguments.points])
    show(repr(found))
    say(f"Wrote {arguments.out / NODULES_JSON}, {NODULES_CSV} and the outlines.")
    return 0
