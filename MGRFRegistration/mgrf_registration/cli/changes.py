"""`mgrf changes`: propose what is new, gone, larger or smaller, and save decisions on it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.changes import decide_changes, find_changes, read_changes
from mgrf_registration.api.results import add_to_result, read_result
from mgrf_registration.base.errors import InputError
from mgrf_registration.cli.console import exit_code, progress_bar, say, show, show_doubts
from mgrf_registration.cli.options import add_moved_scan_options
from mgrf_registration.store.changes import CHANGES_CSV, CHANGES_JSON
from mgrf_registration.store.index import path_in_result

_DECISIONS = {
    "accept": "make these proposals nodules of the result, as in C1,C3",
    "reject": "mark these proposals as no change",
    "reopen": "take back the decision on these proposals",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    parser.add_argument("--days", type=int, metavar="N", help="from baseline to follow-up; default: the DICOM dates")
    for name, meaning in _DECISIONS.items():
        parser.add_argument(f"--{name}", type=_labels, action="extend", default=[], metavar="LIST", help=meaning)
    add_moved_scan_options(parser)


def run(arguments: Namespace) -> int:
    folder, decisions = arguments.folder, {name: getattr(arguments, name) for name in _DECISIONS}
    result = read_result(folder, arguments.baseline, arguments.followup)
    if not any(decisions.values()):
        with progress_bar() as progress:
            add_to_result(result, folder, changes=find_changes(result, days=arguments.days, progress=progress))
    elif arguments.days is None:
        decide_changes(folder, **decisions)
    else:
        raise InputError("--days belongs to the search. Search with it first, and then decide.")
    show_doubts(result.verdict, result.reasons)
    show(repr(read_changes(folder)))
    say(f"Wrote {folder / CHANGES_JSON} and {path_in_result(folder, CHANGES_CSV).name}.")
    return exit_code(result.verdict)


def _labels(text: str) -> list[str]:
    return text.upper().replace(",", " ").split()
