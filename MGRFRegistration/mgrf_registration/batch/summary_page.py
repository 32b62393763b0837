"""A cohort's summary as a page."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from mgrf_registration.api.results import REPORT_HTML
from mgrf_registration.base.version import VERSION
from mgrf_registration.batch.outcome import Outcome, pooled_errors, status_counts
from mgrf_registration.landmarks.errors import statistics_table
from mgrf_registration.report.page import Markup, page, table, tag
from mgrf_registration.store.study_files import STUDY_HTML

_STYLE = """
body { max-width: 1150px; }
.status { padding: .05em .6em; border: 1px solid; border-radius: 1em; font-weight: 600; white-space: nowrap;
  margin-right: .4em; }
.error, .refused { border-color: #6639ba; background: #f6f0ff; }
td div { overflow-wrap: anywhere; }
thead th { white-space: nowrap; }
"""
_LIMITS = (
    "Suspicious means a suggested category that is, or could be, 4A or higher. A proposal is no finding until a reader "
    "accepts it. The lungs are not searched for unchanged nodules, so an empty row does not mean clear lungs."
)


def summary_page(outcomes: Sequence[Outcome], out: Path, nodule_table: str) -> str:
    """`nodule_table` is the name of that file, or empty if there is none."""
    suspicious = {
        "with a suspicious nodule": sum(outcome.findings.has_suspicious_nodule for outcome in outcomes),
        "with a suspicious proposal": sum(outcome.findings.has_suspicious_proposal for outcome in outcomes),
    }
    badges = [_badge("failed", f"{count} {words}") for words, count in suspicious.items() if count]
    badges += [_badge(status, f"{count} {status}") for status, count in status_counts(outcomes).items()]
    header, pooled = ["ID", "Verdict", "Why"], pooled_errors(outcomes)
    if nodule_table:
        header[1:1] = ["Lung-RADS", "Most suspicious finding"]
    if pooled:
        header += ["Landmarks", "Mean error, mm", "Largest, mm"]
    rows = ([cells.get(title, "") for title in header] for cells in (_cells(outcome, out) for outcome in outcomes))
    parts = [tag("style", Markup(_STYLE)), tag("p", *badges), tag("h2", "The most urgent first"), table(header, rows)]
    if nodule_table:
        link = tag("a", nodule_table, href=nodule_table)
        parts.append(tag("p", "Every nodule and proposal is in ", link, ". ", _LIMITS, class_="small"))
    if pooled:
        columns, *stages = statistics_table(pooled)
        note = "All landmarks of all results, failed ones too. The tolerance is each pair's largest voxel dimension."
        parts += [tag("h2", "Pooled landmark error, mm"), table(columns, stages), tag("p", note, class_="small")]
    about = f"MGRFRegistration {VERSION} is research software, not a medical device."
    parts.append(tag("p", f"To review a pair, open its folder in the Slicer module. {about}", class_="small"))
    return page(f"Lung registration of a cohort of {len(outcomes)}", parts)


def _cells(outcome: Outcome, out: Path) -> dict[str, str]:
    name, final, found = outcome.id, outcome.final_errors_mm, outcome.findings
    if outcome.folder:
        report = next((page for page in (STUDY_HTML, REPORT_HTML) if (out / outcome.folder / page).exists()), "")
        name = tag("a", name, href=f"{quote(outcome.folder)}/{report}")
    why = tag("div", *(tag("div", line) for line in [*outcome.problem.splitlines(), *outcome.reasons]))
    tone = "failed" if found.has_suspicious_nodule else "check" if found.has_suspicious_proposal else "plain"
    counts = Counter(row["origin"] for row in found.rows)
    others = tag("div", "; ".join(f"{count} {origin}" for origin, count in counts.items()), class_="small")
    cells = {
        "ID": name,
        "Lung-RADS": found.category and tag("span", found.category, class_=f"badge {tone}"),
        "Most suspicious finding": tag("div", found.headline, others),
        "Verdict": _badge(outcome.status, outcome.status),
        "Why": why,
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
