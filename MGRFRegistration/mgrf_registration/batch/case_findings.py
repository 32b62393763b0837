"""One manifest row's nodules and proposals, as the cohort's table and summary show them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mgrf_registration.report.findings import Finding, Findings, Origin, most_suspicious_first, size_text
from mgrf_registration.store.folders import digest


@dataclass(frozen=True)
class CaseFindings:
    rows: list[dict[str, Any]] = field(default_factory=list)  # the most suspicious first
    category: str = ""  # the scan's, in words. Empty if nothing was marked or proposed.
    headline: str = ""  # the most suspicious finding
    searched: str = ""
    has_suspicious_nodule: bool = False
    has_suspicious_proposal: bool = False
    rank: list[float] = field(default_factory=list)  # of the most suspicious finding
    made_from: list[str] = field(default_factory=list)  # as `digests_in` gives it, to notice a reader's later work


def digests_in(folder: Path) -> list[str]:
    """Of the files that hold a pair's or a study's nodules and proposals."""
    patterns = ("nodules.json", "changes.json", "study.json", "*/*/nodules.json", "*/*/changes.json")
    return [digest(path) for pattern in patterns for path in sorted(folder.glob(pattern))]


def case_findings(folder: Path, findings: Findings) -> CaseFindings:
    has_suspicious_nodule = any(one.suggestion.is_suspicious for one in findings.nodules)
    ranked = (
        findings.nodules if has_suspicious_nodule else most_suspicious_first([*findings.nodules, *findings.proposals])
    )
    return CaseFindings(
        rows=[{"origin": str(one.origin), "compared": _span(one, findings)} | one.record for one in findings.listed],
        category=findings.suggestion.text if ranked else "",
        headline=_headline(ranked[0]) if ranked else "",
        searched=" ".join(findings.searched),
        has_suspicious_nodule=has_suspicious_nodule,
        has_suspicious_proposal=any(one.suggestion.is_suspicious for one in findings.proposals),
        rank=list(map(float, ranked[0].rank)) if ranked else [],
        made_from=digests_in(folder),
    )


def _span(finding: Finding, findings: Findings) -> str:
    """Which of a study's scans stand as the baseline and the follow-up."""
    return f"{finding.exams[0].name} to {finding.exams[-1].name}" if len(findings.exams) > 2 else ""


def _headline(finding: Finding) -> str:
    label = f"{finding.label} ({finding.origin})" if finding.origin is Origin.OPEN else finding.label
    return f"{label}: {finding.place}, {finding.texture}, {size_text(finding.sightings[-1])}; {finding.change}."
