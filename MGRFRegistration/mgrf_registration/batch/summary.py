"""A cohort's summary, as a table and as a page, with the worst pairs first."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mgrf_registration.batch.outcome import Outcome, pooled_errors, status_counts, worst_first
from mgrf_registration.batch.summary_page import summary_page
from mgrf_registration.formats.tables import write_table
from mgrf_registration.landmarks.errors import ERROR_STAGES
from mgrf_registration.store.folders import replacing_in
from mgrf_registration.store.json_values import to_json

SUMMARY_FILES = TABLE, PAGE, _INDEX = "summary.csv", "summary.html", "summary.json"
_COLUMNS = (
    *("id", "verdict", "reasons", "problem", "landmarks"),
    *(f"mean_{stage}_mm" for stage in ERROR_STAGES),
    *("max_mm", "nodules_bts", "seconds", "folder"),
)


def write_summary(outcomes: Sequence[Outcome], out: Path) -> None:
    """A summary that the user has edited is kept under another name."""
    ordered = worst_first(outcomes)
    fields = {"counts": status_counts(ordered), "pooled_landmark_errors_mm": pooled_errors(ordered)}
    with replacing_in(out, _INDEX, to_json(fields)) as staging:
        write_table(staging / TABLE, _COLUMNS, map(_table_row, ordered))
        (staging / PAGE).write_text(summary_page(ordered, out), "utf-8")


def _table_row(outcome: Outcome) -> list[object]:
    means = [round(float(np.mean(outcome.errors_mm.get(stage, np.nan))), 3) for stage in ERROR_STAGES]
    final = outcome.final_errors_mm
    figures = [len(final) or None, *means, round(max(final, default=np.nan), 3), outcome.nodules, outcome.seconds]
    return [outcome.id, outcome.status, " ".join(outcome.reasons), outcome.problem, *figures, outcome.folder]
