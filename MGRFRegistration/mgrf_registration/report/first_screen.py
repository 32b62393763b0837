"""The top of a report: the most suspicious finding, the nodule table, and what was not searched."""

import re
from collections.abc import Sequence

from mgrf_registration.nodules.lung_rads import READERS_PART, Suggestion
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.report.dictation import dictation
from mgrf_registration.report.findings import Finding, Findings, Origin, size_text
from mgrf_registration.report.page import Markup, bullets, table, tag
from mgrf_registration.report.scans import patient_text

_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=mm|%|days)")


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
    if findings.nodules or findings.proposals:
        parts.append(tag("p", f"A category is a suggestion by size and growth. {READERS_PART}", class_="small"))
    return parts


def dictation_block(findings: Findings) -> Markup:
    """The screen offers the text, and paper a line to sign on."""
    text = tag("pre", dictation(findings), class_="selects", tabindex="0")
    offer = tag("p", "Click the text to select all of it, and copy it.", class_="small")
    signature = tag("p", tag("span", "Read by"), tag("span", "Date"), class_="signature")
    return tag("div", tag("section", tag("h2", "Text for dictation"), offer, text, class_="on-screen"), signature)


def anchor_of(findings: Findings, finding: Finding) -> str:
    return f"finding-{[*findings.nodules, *findings.proposals].index(finding) + 1}"


def category_badge(finding: Finding) -> Markup:
    suggestion = finding.suggestion
    if finding.origin is Origin.OPEN:
        return tag("span", f"if accepted: {suggestion.text}", class_="small")
    return tag("span", suggestion.text, class_=f"badge {_tone(suggestion)}")


def _tone(suggestion: Suggestion) -> str:
    """Never green: only the marked nodules were judged."""
    return "failed" if suggestion.is_suspicious else "plain" if suggestion.is_negative else "check"


def _headline(findings: Findings) -> Markup:
    suggestion, worst = findings.suggestion, findings.nodules[:1]
    lines = [_in_words(f"{one.label}. ", one) for one in worst]
    lines += [
        _in_words(f"Proposed, not reviewed: {one.label}. ", one)
        for one in findings.proposals[:1]
        if not worst or one.suggestion.rank[0] > worst[0].suggestion.rank[0]
    ]
    deciding = max(findings.nodules, key=lambda one: one.suggestion.rank[::-1], default=None)
    source = f"From {deciding.label}. " if deciding and suggestion.category and deciding not in worst else ""
    grounds = tag("p", source, " ".join(suggestion.explanation), class_="small")
    return tag(
        "div", tag("p", findings.headline, class_="headline"), *lines, grounds, class_=f"box {_tone(suggestion)}"
    )


def _in_words(title: str, finding: Finding) -> Markup:
    what, *sizes = finding.statements
    return tag("div", tag("div", tag("strong", title), what), *(tag("div", one) for one in (sizes[0], sizes[-1])))


def _cautions(listed: Sequence[Finding]) -> Markup:
    """Each once, with the nodules that it is about."""
    labels: dict[str, list[str]] = {}
    for one in listed:
        for caution in (*one.suggestion.by_reader, *one.suggestion.doubts, *one.cautions):
            labels.setdefault(caution, []).append(one.label)
    return bullets(f"{', '.join(named)}: {caution}" for caution, named in labels.items()) if labels else Markup()


def _table(findings: Findings, listed: Sequence[Finding]) -> Markup:
    """With the first and the last scan. A nodule's own section has those between."""
    shown, is_uniform = (0, -1), all(len(one.exams) == len(findings.exams) for one in listed)
    rows = []
    for one in listed:
        sizes = []
        for exam, sighting in ((one.exams[n], one.sightings[n]) for n in shown):
            name = "" if is_uniform else f"{exam.name}: "
            axes, _, others = size_text(sighting).partition(", ")
            sizes.append(_cell(name + axes, others, exam.image_of(sighting)))
        suggestion = one.suggestion
        remarks = ["by the reader" * bool(suggestion.by_reader), "the software's reading" * bool(suggestion.readings)]
        link = tag("a", one.label, href=f"#{anchor_of(findings, one)}")
        change, _, figures = one.change.partition(": ")
        rows.append(
            [
                link,
                _cell(str(one.place), one.texture),
                *sizes,
                _cell(tag("strong", change) if one.is_larger else change, figures),
                _cell(category_badge(one), *remarks),
            ]
        )
    names = [findings.exams[n].name.capitalize() for n in shown] if is_uniform else ["Earlier", "Later"]
    header = ["Nodule", "Place", *names, "Change", "Lung-RADS"]
    return tag("div", table(header, rows), _cautions(listed), class_="findings")


def _cell(first: str, *below: str) -> Markup:
    return tag(
        "div",
        first,
        *(tag("div", _BEFORE_A_UNIT.sub("\N{NO-BREAK SPACE}", line), class_="small") for line in below if line),
    )
