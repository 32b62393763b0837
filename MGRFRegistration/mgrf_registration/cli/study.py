"""`mgrf study`: align all of a patient's scans, and follow nodules through them."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from mgrf_registration.api.study_job import ScanName, StudyJob, StudyOutcome, run_study_job
from mgrf_registration.base.errors import DatesNeeded, InputError, OtherStudy, ScanNotFound, SeriesNeeded
from mgrf_registration.cli.console import exit_code, progress_bar, say, show, show_table
from mgrf_registration.cli.options import add_convention_option
from mgrf_registration.nodules.changes.proposal import Decision
from mgrf_registration.nodules.changes.wording import LIMITS
from mgrf_registration.pair.settings import METRICS, STAGES, Settings
from mgrf_registration.store.study_files import STUDY_HTML, STUDY_JSON

_ADVICE: dict[type[InputError], str] = {
    DatesNeeded: "Give one date for each scan, in the order of the scans: --dates 2024-01-31,2024-07-30,...",
    OtherStudy: "Give --add if these are more scans of the same patient, or else choose another --out.",
    ScanNotFound: "Name it at its new place, with --add. To leave it out, name all the scans that are to stay.",
    SeriesNeeded: "Give a number or UID for each scan, leaving out those not needed: --series 3,,2",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scans", type=Path, nargs="*", metavar="SCAN", help="image files or DICOM folders of one patient, in any order"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the study folder; its work is reused")
    parser.add_argument("--dates", type=_list, default=(), metavar="D,D,...", help="as 2024-01-31; default: from DICOM")
    parser.add_argument("--series", type=_list, default=(), metavar="N,N,...", help="DICOM series' numbers or UIDs")
    parser.add_argument("--nodules", type=Path, metavar="POINTS", help="one point in each nodule, as any landmark file")
    parser.add_argument(
        "--marked-on",
        type=_scan_name,
        default=0,
        metavar="SCAN",
        help="the scan that the points are in: first (the default), last, its number by date, its date or its path",
    )
    add_convention_option(parser)
    parser.add_argument("--add", action="store_true", help="keep the study's scans and nodules, and add these")
    parser.add_argument(
        "--pair",
        type=_scan_name,
        nargs=2,
        action="append",
        default=[],
        metavar="SCAN",
        help="also register these two, named as for --marked-on, as an ordinary result",
    )
    parser.add_argument("--no-changes", action="store_true", help="do not search for what is new, gone or resized")
    parser.add_argument("--stage", choices=STAGES, help="the last stage to run")
    parser.add_argument("--metric", choices=METRICS, metavar="NAME", help="as for `mgrf register`")
    parser.add_argument("--identify", action="store_true", help="show the patient's name and ID on the page")


def run(arguments: Namespace) -> int:
    chosen = {name: value for name in ("stage", "metric") if (value := getattr(arguments, name))}
    job = StudyJob(
        tuple(arguments.scans),
        arguments.out,
        dates=arguments.dates,
        series=arguments.series,
        nodules=arguments.nodules,
        marked_on=arguments.marked_on,
        convention=arguments.convention,
        settings=Settings(**chosen) if chosen else None,
        add=arguments.add,
        pairs=tuple(map(tuple, arguments.pair)),
        changes=not arguments.no_changes,
        identify=arguments.identify,
    )
    try:
        with progress_bar() as progress:
            outcome = run_study_job(job, progress=progress)
    except tuple(_ADVICE) as error:
        raise InputError(f"{error}\n{_ADVICE[type(error)]}") from error
    show_study(outcome)
    if any(one.decision is Decision.OPEN for found in outcome.changes.values() for one in found.proposals):
        say(f"To follow a proposal: mgrf changes RESULT --accept C1, and then mgrf study --out {job.out}")
    elif not outcome.histories.nodules:
        say("Give --nodules to follow nodules through the scans.")
    say(f"Wrote {job.out / STUDY_HTML} and {STUDY_JSON}.")
    return exit_code(outcome.study.verdict)


def show_study(outcome: StudyOutcome) -> None:
    study = outcome.study
    show("\n".join([f"Study of {len(study.dates)} scans: {study.verdict}", *(f"  - {one}" for one in study.reasons)]))
    rows = [
        [
            f"{pair[0] + 1} to {pair[1] + 1}",
            str((study.dates[pair[1]] - study.dates[pair[0]]).days),
            study.results[pair].verdict + " (reused)" * (pair in outcome.reused),
            str(folder),
        ]
        for pair, folder in sorted(outcome.folders.items())
    ]
    show("")
    show_table([["Scans", "Days", "Verdict", "Result"], *rows])
    _show_changes(outcome)
    if outcome.histories.nodules:
        show(f"\n{outcome.histories!r}")


def _show_changes(outcome: StudyOutcome) -> None:
    for pair, found in sorted(outcome.changes.items()):
        show(f"\nChanges from {outcome.study.title_of(pair)}:")
        if found.proposals:
            show_table(found.table())
        show("\n".join(sentence for sentence in found.summary if sentence != LIMITS))
    if outcome.changes:
        show(LIMITS)


def _list(text: str) -> tuple[str | None, ...]:
    return tuple(None if item.strip() in ("", "-") else item.strip() for item in re.split("[,;]", text))


def _scan_name(text: str) -> ScanName:
    if text in ("first", "last"):
        return 0 if text == "first" else -1
    if re.fullmatch(r"\d\d?", text):
        if not int(text):
            raise ArgumentTypeError("scans are numbered from 1, in order of date")
        return int(text) - 1
    return Path(text) if Path(text).exists() else text
