"""The findings as plain text, to paste into a dictation system. It never names the patient."""

from mgrf_registration.base.version import VERSION
from mgrf_registration.report.findings import Finding, Findings, Origin
from mgrf_registration.report.scans import protocol_caution, protocol_text


def dictation(findings: Findings) -> str:
    """One line for each statement, so that the receiving program wraps it. Only users' labels may be beyond ASCII."""
    scans = [f"{exam.name.capitalize()}: {protocol_text(exam.info)}." for exam in reversed(findings.exams)]
    comparison = [*scans, findings.interval, protocol_caution(findings.exams), f"Alignment: {findings.alignment}"]
    suggestion = findings.suggestion
    sections = {
        "COMPARISON": comparison,
        "NODULES": [_line(one) for one in findings.nodules] or ["None were marked."],
        "PROPOSED CHANGES, NOT REVIEWED": [_line(one) for one in findings.proposals],
        "SEARCH": [" ".join(findings.searched)],
        "IMPRESSION": [
            " ".join([f"{findings.headline}.", *suggestion.explanation]),
            *(f"Most suspicious: {one.label}, {one.place}; {one.change}." for one in findings.nodules[:1]),
            f"Proposed changes that have not been reviewed: {len(findings.proposals)}." * bool(findings.proposals),
        ],
    }
    blocks = [[title, *filter(None, lines)] for title, lines in sections.items() if lines]
    blocks.append([f"Measured with MGRFRegistration {VERSION}. {findings.notice}"])
    return "\n\n".join("\n".join(" ".join(line.split()) for line in block) for block in blocks) + "\n"


def _line(finding: Finding) -> str:
    suggestion = finding.suggestion
    condition = ", if accepted" * (finding.origin is Origin.OPEN)
    ours = ", by this software's reading of the table" * bool(suggestion.readings)
    category = [f"Lung-RADS category{condition}: {suggestion.text}{ours}.", *suggestion.by_reader, *suggestion.doubts]
    words = " ".join([*finding.statements, *category, finding.origin_text, *finding.cautions])
    return f"{finding.label}: {words.replace('mm³', 'mm3')}"
