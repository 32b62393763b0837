"""`mgrf correct`: the reader's word on one nodule of a result folder."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.corrections import correct_nodule
from mgrf_registration.api.study_folders import correct_study_nodule
from mgrf_registration.base.errors import InputError
from mgrf_registration.cli.console import DONE, say, show
from mgrf_registration.nodules.corrections import CHOICES
from mgrf_registration.store.index import INDEX
from mgrf_registration.store.study_files import STUDY_JSON

_MEANINGS = {"texture": "what the nodule is", "benign": "why it is benign", "category": "its Lung-RADS category"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder or a study folder, with nodules")
    parser.add_argument("label", metavar="LABEL", help="the nodule's label")
    for name, choices in CHOICES.items():
        parser.add_argument(f"--{name}", help=f"{_MEANINGS[name]}: {', '.join(sorted(choices))}")
    parser.add_argument("--clear", action="store_true", help="take back the earlier corrections first")


def run(arguments: Namespace) -> int:
    given = {name: text for name in CHOICES if (text := getattr(arguments, name)) is not None or arguments.clear}
    if not given:
        raise InputError("Give --texture, --benign, --category or --clear.")
    is_study = (arguments.folder / STUDY_JSON).exists() and not (arguments.folder / INDEX).exists()
    nodules = (correct_study_nodule if is_study else correct_nodule)(arguments.folder, arguments.label, **given)
    show(repr(nodules))
    show(f"Lung-RADS category of the scan: {nodules.lung_rads.text}")
    if not is_study:
        say("Run mgrf report to bring the report up to date.")
    return DONE
