"""A cohort's summary as a page."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from mgrf_registration.api.results import REPORT_HTML
from mgrf_registration.base.version import VERSION
from mgrf_registration.batch.outcome import Outcome, pooled_errors, status_counts
from mgrf_registration.landmarks.errors import statistics_table
from mgrf_registration.report.page import Markup, page, table, tag

_STYLE = """
body { max-width: 1150px; }
.status { padding: .05em .6em; border: 1px solid; border-radius: 1em; font-weight: 600; white-space: nowrap; }
.error, .refused { border-color: #6639ba; background: #f6f0ff; }
td div { overflow-wrap: anywhere; }
"""


def summary_page(outcomes: Sequence[Outcome], out: Path) -> str:
    counts = [part for status, n in status_counts(outcomes).items() for part in (_badge(status, f"{n} {status}"), " ")]
    parts, header = [tag("style", Markup(_STYLE)), tag("p", *counts)], ["ID", "Verdict", "Why"]
    if pooled := pooled_errors(outcomes):
        header += ["Landmarks", "Mean error, mm", "Largest, mm"]
        columns, *stages = statistics_table(pooled)
        note = "All landmarks of all results, failed ones too. The tolerance is each pair's largest voxel dimension."
        parts += [tag("h2", "Pooled landmark error, mm"), table(columns, stages), tag("p", note, class_="small")]
    if any(outcome.nodules for outcome in outcomes):
        header.append("Nodules (BTS 2015)")
    rows = ([cells.get(title, "") for title in header] for cells in (_cells(outcome, out) for outcome in outcomes))
    about = f"To review a pair, open its folder in the Slicer module. MGRFRegistration {VERSION} is research software."
    parts += [tag("h2", "Pairs, the worst first"), table(header, rows), tag("p", about, class_="small")]
    return page(f"Lung registration of {len(outcomes)} scan pairs", parts)


def _cells(outcome: Outcome, out: Path) -> dict[str, str]:
    name, final = outcome.id, outcome.final_errors_mm
    if outcome.folder:
        report = REPORT_HTML if (out / outcome.folder / REPORT_HTML).exists() else ""
        name = tag("a", name, href=f"{quote(outcome.folder)}/{report}")
    why = tag("div", *(tag("div", line) for line in [*outcome.problem.splitlines(), *outcome.reasons]))
    cells = {
        "ID": name,
        "Verdict": _badge(outcome.status, outcome.status),
        "Why": why,
        "Nodules (BTS 2015)": outcome.nodules,
    }
    if final:
        cells |= {
            "Landmarks": str(len(final)),
            "Mean error, mm": f"{np.mean(final):.2f}",
            "Largest, mm": f"{max(final):.2f}",
        }
    return cells


def _badge(status: str, text: str) -> Markup:
    return tag("span", text, class_=f"status {status}")
