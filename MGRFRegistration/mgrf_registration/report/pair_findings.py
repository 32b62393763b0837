"""The findings of two scans."""

from collections.abc import Callable, Sequence
from functools import cache

from mgrf_registration.base.sides import SIDE_TITLES, SIDES
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Decision, Proposal
from mgrf_registration.nodules.growth import Change, Growth
from mgrf_registration.nodules.lung_rads import lung_rads_of
from mgrf_registration.nodules.nodule import Nodule, Status
from mgrf_registration.nodules.notes import notes_on
from mgrf_registration.nodules.table import record_of
from mgrf_registration.pair.result import Result
from mgrf_registration.report.content import ReportContent
from mgrf_registration.report.findings import (
    NOT_SEARCHED,
    Exam,
    Finding,
    Findings,
    Origin,
    most_suspicious_first,
    place_record,
)
from mgrf_registration.report.places import Lungs, Place, best_place

_ORIGINS = {Decision.ACCEPTED: Origin.ACCEPTED, Decision.OPEN: Origin.OPEN, Decision.REJECTED: Origin.REJECTED}
STATUS_TEXTS = {Status.NEW: "new", Status.RESOLVED: "resolved", Status.NOT_FOUND: "no nodule was outlined at the mark"}


def findings_of(content: ReportContent) -> Findings:
    days, changes = content.interval, content.changes
    infos = dict(zip(SIDES, content.infos, strict=True))
    dates = {side: str(info.scan_date) for side, info in infos.items() if info.scan_date}
    names = dates if len(set(dates.values())) == len(SIDES) else SIDE_TITLES
    place_of = _nodule_placer(content.result)
    exams = {side: Exam(names[side], infos[side]) for side in SIDES}
    in_time_order = [exams[side] for side in content.sides_in_time_order]

    def finding(nodule: Nodule, proposal: Proposal | None) -> Finding:
        status, growth, place = nodule.status(days), nodule.growth(days), place_of(nodule)
        proposed = {"kind": str(proposal.kind), "score": round(proposal.score, 3)} if proposal else {}
        return Finding(
            label=nodule.label,
            place=place,
            exams=in_time_order,
            sightings=nodule.corrected(days).in_time_order(days),
            change=_change(status, growth, proposal),
            is_larger=status is Status.NEW or bool(growth and growth.change is Change.GROWTH),
            suggestion=lung_rads_of(nodule, days),
            cautions=notes_on(nodule, days),
            origin=_ORIGINS[proposal.decision] if proposal else Origin.MARKED,
            record=record_of(nodule, days) | place_record(place, nodule, list(exams.values())) | proposed,
        )

    unreviewed = changes.unreviewed(content.nodules) if changes else []
    rejected = [one for one in (changes.proposals if changes else ()) if one.decision is Decision.REJECTED]
    return Findings(
        exams=in_time_order,
        interval=_interval(content),
        nodules=most_suspicious_first(
            [finding(one, changes.source_of(one) if changes else None) for one in content.nodules]
        ),
        proposals=most_suspicious_first([finding(one.nodule, one) for one in unreviewed]),
        rejected=[finding(one.nodule, one) for one in rejected],
        searched=[*changes.summary, *_passed_over(changes, unreviewed)] if changes else [NOT_SEARCHED],
        verdict=content.result.verdict,
        reasons=content.result.reasons,
        judged_share=content.result.quality.signals.get("judged_share"),
        remark=content.remark,
    )


def _passed_over(changes: FoundChanges, listed: Sequence[Proposal]) -> list[str]:
    labels = [one.label for one in changes.proposals if one.decision is Decision.OPEN and one not in listed]
    return [f"Proposed at a listed nodule, and not shown twice: {', '.join(labels)}."] if labels else []


def _nodule_placer(result: Result) -> Callable[[Nodule], Place]:
    """A place comes from the scans that show the nodule or, if none does, from the mark."""

    @cache
    def lungs(side: str) -> Lungs:
        return Lungs.of(getattr(result, f"{side}_lungs"))

    def place_of(nodule: Nodule) -> Place:
        sides = [side for side in SIDES if nodule.on(side).figures] or SIDES
        return best_place([lungs(side).place_of(nodule.on(side).point) for side in sides])

    return place_of


def _change(status: Status, growth: Growth | None, proposal: Proposal | None) -> str:
    if growth:
        return f"{growth.change}: {growth_figures(growth)}"
    if proposal and status in (Status.NOT_FOUND, Status.UNMATCHED):
        return f"seems {proposal.kind}: about {proposal.across_mm:.0f} mm across, not outlined on both scans"
    return STATUS_TEXTS.get(status, "not compared")


def growth_figures(growth: Growth) -> str:
    parts = [f"volume {growth.volume_change_percent:+z.0f} % (uncertainty {growth.uncertainty_percent} %)"]
    parts.append(f"mean diameter {growth.mean_diameter_change_mm:+z.1f} mm")
    if growth.solid_change_mm:
        parts.append(f"solid part {growth.solid_change_mm:+z.1f} mm")
    if growth.doubling_days:
        parts.append(f"doubling time {growth.doubling_days:.0f} days")
    return ", ".join(parts)


def _interval(content: ReportContent) -> str:
    days, dated = content.interval, content.dated_days
    if days is None:
        return "The interval is not known."
    source = "" if days == dated else ", as given" if dated is None else f", as given; the dates say {abs(dated)}"
    return f"The follow-up is {abs(days):g} days {'EARLIER' if days < 0 else 'later'}{source}."
