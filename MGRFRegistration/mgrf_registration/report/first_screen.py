"""The top of a report: the most suspicious finding, the nodule table, and what was not searched."""

from collections.abc import Sequence

from mgrf_registration.nodules.lung_rads import Suggestion
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.report.dictation import dictation
from mgrf_registration.report.findings import Finding, Findings, size_text
from mgrf_registration.report.page import Markup, table, tag
from mgrf_registration.report.scans import patient_text


def first_screen(findings: Findings, *, identify: bool) -> list[Markup]:
    """Each nodule's label links to the element whose id is `anchor_of` it."""
    patients = list(dict.fromkeys(patient_text(exam.info) for exam in findings.exams)) if identify else []
    names = [exam.name for exam in findings.exams]
    about = f"Compared: {', '.join(names[:-1])} and {names[-1]}. {findings.interval}"
    is_good = findings.verdict is Verdict.GOOD
    alignment = tag(
        "p", tag("strong", "Alignment. "), findings.alignment, class_="" if is_good else f"box {findings.verdict}"
    )
    headline = _headline(findings)
    parts = [
        tag("p", tag("strong", " / ".join(patients) + ". ") if patients else "", about),
        tag("p", findings.notice, class_="small"),
        *([alignment, headline] if findings.verdict is Verdict.FAILED else [headline, alignment]),
        tag("p", tag("strong", "Search. "), " ".join(findings.searched)),
        tag("h2", "Nodules"),
        _table(findings, findings.nodules) if findings.nodules else tag("p", "None were marked."),
    ]
    if findings.proposals:
        parts += [tag("h2", "Proposed changes, not reviewed"), _table(findings, findings.proposals)]
    return parts


def dictation_block(findings: Findings) -> Markup:
    """The screen offers the text, and paper a line to sign on."""
    text = tag("pre", dictation(findings), class_="selects", tabindex="0")
    offer = tag("p", "Click the text to select all of it, and copy it.", class_="small")
    signature = tag("p", tag("span", "Read by"), tag("span", "Date"), class_="signature")
    return tag("div", tag("section", tag("h2", "Text for dictation"), offer, text, class_="on-screen"), signature)


def anchor_of(findings: Findings, finding: Finding) -> str:
    return f"finding-{[*findings.nodules, *findings.proposals].index(finding) + 1}"


def category_badge(suggestion: Suggestion) -> Markup:
    return tag("span", suggestion.text, class_=f"badge {_tone(suggestion)}")


def _tone(suggestion: Suggestion) -> str:
    """Never green: only the marked nodules were judged."""
    return "failed" if suggestion.is_suspicious else "plain" if suggestion.is_negative else "check"


def _headline(findings: Findings) -> Markup:
    suggestion, worst = findings.suggestion, findings.nodules[:1]
    lines = [tag("p", tag("strong", f"{one.label}. "), one.sentence) for one in worst]
    lines += [
        tag("p", tag("strong", f"Proposed, not reviewed: {one.label}. "), one.sentence)
        for one in findings.proposals[:1]
        if not worst or one.suggestion.rank[0] > worst[0].suggestion.rank[0]
    ]
    title = f"Lung-RADS category, {'as the reader corrected it' if suggestion.by_reader else 'suggested'}"
    deciding = next((one.label for one in findings.nodules if one.suggestion.row is suggestion.row), None)
    is_anothers = suggestion.row and worst and deciding != worst[0].label
    grounds = tag("p", f"From {deciding}. " if is_anothers else "", " ".join(suggestion.explanation), class_="small")
    heading = tag("p", f"{title}: {suggestion.text}", class_="headline")
    return tag("div", heading, *lines, grounds, class_=f"box {_tone(suggestion)}")


def _table(findings: Findings, listed: Sequence[Finding]) -> Markup:
    """With the first and the last scan. A nodule's own section has those between."""
    shown, is_uniform = (0, -1), all(len(one.exams) == len(findings.exams) for one in listed)
    rows = []
    for one in listed:
        sizes = []
        for exam, sighting in ((one.exams[n], one.sightings[n]) for n in shown):
            name = "" if is_uniform else f"{exam.name}: "
            sizes.append(_cell(name + size_text(sighting), exam.image_of(sighting)))
        suggestion, count = one.suggestion, len(one.cautions)
        remarks = ["reader" * bool(suggestion.by_reader), "our reading" * bool(suggestion.readings)]
        link = tag("a", one.label, href=f"#{anchor_of(findings, one)}")
        change, _, figures = one.change.partition(": ")
        rows.append(
            [
                _cell(link, f"{count} caution{'s' * (count > 1)}" if count else ""),
                _cell(str(one.place), one.texture),
                *sizes,
                _cell(tag("strong", change) if one.is_larger else change, figures),
                _cell(category_badge(suggestion), ", ".join(filter(None, remarks))),
            ]
        )
    names = [findings.exams[n].name.capitalize() for n in shown] if is_uniform else ["Earlier", "Later"]
    return tag("div", table(["Nodule", "Place", *names, "Change", "Lung-RADS"], rows), class_="findings")


def _cell(first: str, second: str) -> Markup:
    return tag("div", first, tag("div", second, class_="small"))
