"""What a report says first, in words that the page and the plain text share. It serves pairs and studies alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.nodules.figures import Texture
from mgrf_registration.nodules.lung_rads import Suggestion, lung_rads_of_scan
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting
from mgrf_registration.nodules.table import Record
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.report.places import Place
from mgrf_registration.study.history import History

NOT_SEARCHED = "The lungs were NOT searched for nodules or for changes. Only the marked nodules were measured."
_NOT_THERE = {Gap.ABSENT: "not present", Gap.ERASED: "not present", Gap.UNSCANNED: "not covered"}
_VERDICTS = {
    Verdict.GOOD: "Good: the lungs are aligned.",
    Verdict.CHECK: "Check: look before you rely on this alignment.",
    Verdict.FAILED: "Failed: the scans are NOT aligned.",
}


class Origin(StrEnum):
    MARKED = "marked"
    ACCEPTED = "proposed and accepted"
    OPEN = "proposed, not reviewed"
    REJECTED = "proposed and rejected"


@dataclass(frozen=True)
class Exam:
    name: str  # its date or, without one, its role
    info: ScanInfo

    def image_of(self, sighting: Sighting) -> str:
        """As a DICOM viewer numbers it: the slice with the calipers, or else through the point. Empty if unknown."""
        figures = sighting.figures
        point = figures.long_line[0] if figures and figures.long_line and figures.plane == "axial" else sighting.point
        if point is None or (number := self.info.image_number_at(point)) is None:
            return ""
        series = (self.info.series_number or "").split(":")[0]
        return f"series {series}, image {number}" if series else f"image {number}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    label: str
    place: Place
    exams: Sequence[Exam]  # the earliest first: all of a report's or, for a proposal in a study, two
    sightings: Sequence[Sighting]  # one for each exam, with the reader's texture
    change: str
    is_larger: bool  # it is new, or grew measurably
    suggestion: Suggestion
    cautions: Sequence[str]
    origin: Origin = Origin.MARKED
    record: Record  # its figures on the first and the last scan, with its place and images
    history: History | None = None  # in a study

    @property
    def texture(self) -> str:
        textures = [one.figures.texture for one in self.sightings if one.figures]
        if not textures:
            return "not measured"
        return f"{textures[-1]}, was {textures[0]}" if textures[0] is not textures[-1] else textures[-1]

    @property
    def statements(self) -> list[str]:
        """First where it is, what it is and its change. Then its size on each scan, from the latest back."""
        statements = [f"{str(self.place).capitalize()}, {self.texture}. {self.change[0].upper()}{self.change[1:]}."]
        for exam, sighting in reversed(list(zip(self.exams, self.sightings, strict=True))):
            image = exam.image_of(sighting)
            statements.append(f"{exam.name.capitalize()}: {size_text(sighting)}{f' ({image})' if image else ''}.")
        return statements

    @property
    def origin_text(self) -> str:
        """Empty if the reader marked it."""
        proposed = f"The software proposed it as {self.record.get('kind') or 'changed'}"
        ends = {Origin.ACCEPTED: "the reader accepted it", Origin.OPEN: "no reader has reviewed it"}
        return f"{proposed}, and {ends[self.origin]}." if self.origin in ends else ""

    @property
    def rank(self) -> tuple[float, ...]:
        """Higher is more suspicious."""
        figures = self.sightings[-1].figures
        return *self.suggestion.rank, self.is_larger, figures.mean_mm if figures else 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    exams: Sequence[Exam]  # the earliest first
    interval: str  # in words, or empty
    nodules: Sequence[Finding]  # the most suspicious first
    proposals: Sequence[Finding] = ()  # likewise, those that no reader has looked at
    rejected: Sequence[Finding] = ()
    searched: Sequence[str] = (NOT_SEARCHED,)
    verdict: Verdict
    reasons: Sequence[str]
    judged_share: float | None = None
    remark: str = ""

    @property
    def suggestion(self) -> Suggestion:
        return lung_rads_of_scan((one.suggestion for one in self.nodules), (one.suggestion for one in self.proposals))

    @property
    def listed(self) -> list[Finding]:
        return [*self.nodules, *self.proposals, *self.rejected]

    @property
    def headline(self) -> str:
        is_corrected = any(one.suggestion.by_reader for one in self.nodules)
        title = "Lung-RADS category, with the reader's corrections" if is_corrected else "Suggested Lung-RADS category"
        return f"{title}: {self.suggestion.text}"

    @property
    def notice(self) -> str:
        return f"Research software, not a medical device. {self.remark}".strip()

    @property
    def alignment(self) -> str:
        """A good verdict needs no reasons."""
        if self.verdict is not Verdict.GOOD:
            return " ".join([_VERDICTS[self.verdict], *self.reasons])
        judged = (
            ""
            if self.judged_share is None
            else f" That was judged in {100 * min(1, self.judged_share):.0f} % of the lung."
        )
        return _VERDICTS[self.verdict] + judged


def most_suspicious_first(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.rank, reverse=True)


def place_record(place: Place, nodule: Nodule, exams: Sequence[Exam]) -> Record:
    """`exams` are the nodule's baseline and follow-up."""
    images = {f"{side}_image": exam.image_of(nodule.on(side)) for side, exam in zip(SIDES, exams, strict=True)}
    return vars(place) | images


def size_text(sighting: Sighting) -> str:
    figures = sighting.figures
    if not figures:
        return _NOT_THERE.get(sighting.gap or Gap.NOT_SOUGHT, "not measured")
    parts = [f"{figures.long_mm:.1f} x {figures.short_mm:.1f} mm", f"mean {figures.mean_mm:.1f} mm"]
    if figures.texture is Texture.PART_SOLID:
        parts.append("solid part not measured" if figures.solid_mm is None else f"solid part {figures.solid_mm:.1f} mm")
    return "at least " * figures.cut_off + ", ".join([*parts, f"{figures.volume_mm3:.0f} mm³"])
