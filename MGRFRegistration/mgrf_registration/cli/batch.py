"""`mgrf batch`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.job import FolderJob
from mgrf_registration.batch.cohort import run_cohort
from mgrf_registration.batch.executors import dask_executor, local_executor
from mgrf_registration.batch.manifest import read_manifest
from mgrf_registration.batch.outcome import Outcome, RowStatus, most_urgent_first, pooled_errors, status_counts
from mgrf_registration.batch.summary import PAGE
from mgrf_registration.cli.console import DONE, FAILED, REFUSED, progress_bar, say, show, show_table
from mgrf_registration.cli.options import add_pairing_options, add_registration_options, positive_number, settings_from
from mgrf_registration.landmarks.errors import statistics_table

_MOST_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, metavar="MANIFEST.csv", help="columns id, baseline, followup and more")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="run again with it to resume")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler whose workers see the same files")
    where.add_argument("--workers", type=positive_number, metavar="N", help="pairs at a time; default: what fits")
    parser.add_argument("--report", action="store_true", help="write each pair's report too")
    parser.add_argument("--no-changes", action="store_true", help="do not search the pairs for changes")
    parser.add_argument("--identify", action="store_true", help="copy also manifest columns that may identify patients")
    add_registration_options(parser)
    add_pairing_options(parser)


def run(arguments: Namespace) -> int:
    out = arguments.out.absolute()
    options = {"convention": arguments.convention, "pair_by": arguments.pair_by, "settings": settings_from(arguments)}
    template = FolderJob(Path(), Path(), out, write=tuple(sorted(set(arguments.write))), **options)
    steps = {"report": arguments.report, "changes": not arguments.no_changes, "identify": arguments.identify}
    tasks, own = read_manifest(arguments.manifest, template, **steps)
    if own.titles:
        say(f"Columns not used, but copied to the tables: {', '.join(own.titles.values())}")
    if own.withheld:
        say(f"Columns left out, as they may identify a patient: {', '.join(own.withheld)}. --identify copies them.")
    workers = (
        dask_executor(arguments.scheduler, say) if arguments.scheduler else local_executor(tasks, arguments.workers)
    )
    with workers as (executor, threads), progress_bar() as progress:

        def on_outcome(outcome: Outcome, finished: int) -> None:
            progress(finished / len(tasks), f"{finished} of {len(tasks)} pairs")
            if not outcome.resumed:
                say(f"[{finished}/{len(tasks)}] {outcome.id}: {outcome.status} {outcome.problem}".strip())
                for line in outcome.details:
                    say(line)

        outcomes = run_cohort(tasks, out, executor, threads, on_outcome)
    counts = ", ".join(f"{count} {status}" for status, count in status_counts(outcomes).items())
    show(f"{len(outcomes)} pairs: {counts} ({sum(outcome.resumed for outcome in outcomes)} done earlier)")
    urgent = [one for one in most_urgent_first(outcomes) if one.findings.has_suspicious_nodule]
    for outcome in urgent[:_MOST_SHOWN]:
        show(f"{outcome.id}: Lung-RADS {outcome.findings.category}. {outcome.findings.headline}")
    if urgent[_MOST_SHOWN:]:
        show(f"{len(urgent) - _MOST_SHOWN} more have a suspicious nodule.")
    if proposed := sum(outcome.findings.has_suspicious_proposal for outcome in outcomes):
        show(f"{proposed} with a suspicious change that is proposed, and not reviewed")
    if pooled := pooled_errors(outcomes):
        show("Pooled landmark error in mm")
        show_table(statistics_table(pooled))
    show(f"Summary: {arguments.out / PAGE}")
    if any(outcome.problem for outcome in outcomes):
        return REFUSED
    return FAILED if any(outcome.status == RowStatus.FAILED for outcome in outcomes) else DONE
