"""A cohort's summary, as a table and as a page, and the table of all its nodules. The most urgent come first."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mgrf_registration.batch.outcome import Outcome, RowStatus, most_urgent_first, pooled_errors, status_counts
from mgrf_registration.batch.summary_page import summary_page
from mgrf_registration.formats.tables import column_name, write_table
from mgrf_registration.landmarks.errors import ERROR_STAGES
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting
from mgrf_registration.nodules.table import record_of, spreadsheet_of
from mgrf_registration.report.findings import Origin
from mgrf_registration.store.folders import replacing_in
from mgrf_registration.store.json_values import to_json

SUMMARY_FILES = TABLE, NODULE_TABLE, PAGE, _INDEX = "summary.csv", "summary-nodules.csv", "summary.html", "summary.json"
_COLUMNS = (
    *("id", "verdict", "reasons", "problem", "landmarks"),
    *(f"mean_{stage}_mm" for stage in ERROR_STAGES),
    *("max_mm", "nodules_bts", "seconds", "folder"),
    *("lung_rads", "most_suspicious", "nodules", "unreviewed_proposals", "searched"),
)
_LEADING = ("id", "label", "origin", "kind", "score", "side", "zone", "compared", "baseline_image", "followup_image")
_NOWHERE = Sighting(None, gap=Gap.NOT_SOUGHT)

type Table = tuple[Sequence[str], Sequence[Sequence[object]]]


def write_summary(outcomes: Sequence[Outcome], out: Path) -> None:
    """A summary that the user has edited is kept under another name."""
    ordered = most_urgent_first(outcomes)
    fields = {"counts": status_counts(ordered), "pooled_landmark_errors_mm": pooled_errors(ordered)}
    with replacing_in(out, _INDEX, to_json(fields)) as staging:
        write_table(staging / TABLE, *_with_own_columns((_COLUMNS, list(map(_table_row, ordered))), ordered))
        if owners := [outcome for outcome in ordered for _ in outcome.findings.rows]:
            write_table(staging / NODULE_TABLE, *_with_own_columns(_nodule_table(ordered), owners))
        (staging / PAGE).write_text(summary_page(ordered, out, NODULE_TABLE if owners else ""), "utf-8")


def _table_row(outcome: Outcome) -> list[object]:
    means = [round(float(np.mean(outcome.errors_mm.get(stage, np.nan))), 3) for stage in ERROR_STAGES]
    final, found = outcome.final_errors_mm, outcome.findings
    nodules = [row for row in found.rows if row["origin"] in (Origin.MARKED, Origin.ACCEPTED)]
    flags = Counter(row["bts"] or row["status"] for row in nodules)
    counts = [len(nodules), sum(row["origin"] == Origin.OPEN for row in found.rows)] if outcome.folder else [None] * 2
    return [
        *(outcome.id, outcome.status, " ".join(outcome.reasons), outcome.problem),
        *(len(final) or None, *means, round(max(final, default=np.nan), 3)),
        *("; ".join(f"{count} {flag}" for flag, count in flags.items()), outcome.seconds, outcome.folder),
        *(found.category, found.headline, *counts, found.searched),
    ]


def _nodule_table(outcomes: Sequence[Outcome]) -> Table:
    """Every row has the same columns, whichever kinds of row the cohort has."""
    blank = dict.fromkeys([*_LEADING, *record_of(Nodule("", _NOWHERE, _NOWHERE), None)])
    return spreadsheet_of(
        blank
        | row
        | {"id": outcome.id, "verdict": outcome.status}
        | {"alignment_cautions": "" if outcome.status == RowStatus.GOOD else " ".join(outcome.reasons)}
        for outcome in outcomes
        for row in outcome.findings.rows
    )


def _with_own_columns(table: Table, owners: Sequence[Outcome]) -> Table:
    """`owners` has the outcome of each row. A column of the manifest that is named as one of ours gets a prefix."""
    header, rows = table
    taken = set(map(column_name, header))
    titles = [f"manifest_{title}" if column_name(title) in taken else title for title in owners[0].own_cells]
    return [*header, *titles], [[*row, *owner.own_cells.values()] for row, owner in zip(rows, owners, strict=True)]
