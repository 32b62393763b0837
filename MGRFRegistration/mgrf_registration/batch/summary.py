"""A cohort's summary, as a table and as a page, with the worst pairs first."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mgrf_registration.batch.outcome import Outcome, pooled_errors, status_counts, worst_first
from mgrf_registration.batch.summary_page import summary_page
from mgrf_registration.formats.folders import commit, digest, staging_in
from mgrf_registration.formats.tables import write_table
from mgrf_registration.landmarks.errors import ERROR_STAGES
from mgrf_registration.store.result_fields import FORMAT_VERSION

SUMMARY_FILES = TABLE, PAGE, _INDEX = "summary.csv", "summary.html", "summary.json"
_COLUMNS = (
    *("id", "verdict", "reasons", "problem", "landmarks"),
    *(f"mean_{stage}_mm" for stage in ERROR_STAGES),
    *("max_mm", "nodules_bts", "seconds", "folder"),
)


def write_summary(outcomes: Sequence[Outcome], out: Path) -> None:
    """A summary that the user has edited is kept under another name."""
    ordered, ours = worst_first(outcomes), {}
    with staging_in(out) as staging:
        with suppress(OSError, ValueError, LookupError, TypeError):
            ours = json.loads((out / _INDEX).read_text("utf-8"))["files"] | {_INDEX: digest(out / _INDEX)}
        write_table(staging / TABLE, _COLUMNS, map(_table_row, ordered))
        (staging / PAGE).write_text(summary_page(ordered, out), "utf-8")
        pooled = {stage: summary.to_dict() for stage, summary in pooled_errors(ordered).items()}
        index = {
            "format_version": FORMAT_VERSION,
            "counts": status_counts(ordered),
            "pooled_landmark_errors_mm": pooled,
            "files": {name: digest(staging / name) for name in (TABLE, PAGE)},
        }
        (staging / _INDEX).write_text(json.dumps(index, indent=1) + "\n", "utf-8")
        commit(staging, index=_INDEX, ours=ours)


def _table_row(outcome: Outcome) -> list[object]:
    means = [round(float(np.mean(outcome.errors_mm.get(stage, np.nan))), 3) for stage in ERROR_STAGES]
    final = outcome.final_errors_mm
    figures = [len(final) or None, *means, round(max(final, default=np.nan), 3), outcome.nodules, outcome.seconds]
    return [outcome.id, outcome.status, " ".join(outcome.reasons), outcome.problem, *figures, outcome.folder]
