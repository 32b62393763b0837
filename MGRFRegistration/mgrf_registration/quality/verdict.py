"""The verdict, and its reasons in a reader's words."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.quality.assessment import Quality, Verdict
from mgrf_registration.quality.confidence import confidence_of
from mgrf_registration.quality.signals import DOUBTFUL_ML, Signals, measure_signals
from mgrf_registration.similarity.agreement import agreement_of, detail_pair

_FAILED_AGREEMENT = 0.45
_WEAK_AGREEMENT = 0.6
_FORCED_CURVATURE = 0.012
_FAILED_OVERLAP, _WEAK_OVERLAP = 0.5, 0.88
_FAILED_COVERAGE, _WEAK_COVERAGE = 0.1, 0.85
_IMPLAUSIBLE_SHARE = 0.01
_MOST_VOLUME_RATIO = 4.0
_TWO_LUNGS_WIDTH_MM = 190


def judge(baseline: PreparedChest, followup: PreparedChest, transform: Transform, values_correspond: bool) -> Quality:
    pair = detail_pair(baseline, followup, transform, values_correspond)
    agreement = agreement_of(pair)
    confidence = confidence_of(agreement, transform)
    signals, doubtful_centre = measure_signals(baseline, transform, pair, agreement)
    if reasons := list(_failures(signals)):
        verdict = Verdict.FAILED
    elif reasons := list(_doubts(signals, place_in_lungs(doubtful_centre, baseline.lungs))):
        verdict = Verdict.CHECK
    else:
        verdict = Verdict.GOOD
        reasons = [f"The vessels line up throughout the lungs, and the outlines overlap by {signals.overlap:.0%}."]
    return Quality(verdict, reasons, {name: round(float(x), 4) for name, x in asdict(signals).items()}, confidence)


def judge_affine(
    baseline: PreparedChest, followup: PreparedChest, probe: Transform, values_correspond: bool
) -> Quality:
    """Of `probe.affine`. Breathing alone keeps vessels from lining up under an affine, so only a rough spline on top
    of it, `probe`, can tell whether the scans match at all.
    """
    probed = judge(baseline, followup, probe, values_correspond)
    if probed.verdict == Verdict.FAILED or probe.spline is None:
        return probed
    points = probed.confidence.grid.to_lps(np.argwhere(probed.confidence.array > 0))
    left_mm = np.linalg.norm(probe(points) - probe.affine(points), axis=1)
    own = judge(baseline, followup, probe.affine, values_correspond)
    if own.verdict == Verdict.GOOD:
        return own
    reason = (
        f"The lungs are aligned only as a whole: vessels are typically {np.median(left_mm):.0f} mm off, and in places "
        f"{np.percentile(left_mm, 95):.0f} mm or more. The deformable stage corrects this."
    )
    return replace(
        own, verdict=Verdict.CHECK, reasons=[reason, *(probed.reasons if probed.verdict == Verdict.CHECK else [])]
    )


def _failures(signals: Signals) -> Iterator[str]:
    if signals.coverage < _FAILED_COVERAGE:
        yield "The scans share too little lung to be aligned."
        return
    # Enough bending gets some agreement out of any two lungs.
    if signals.agreement < (_WEAK_AGREEMENT if signals.curvature > _FORCED_CURVATURE else _FAILED_AGREEMENT):
        yield "The vessels of the two scans do not match. They may be of different people, or the alignment went wrong."
    if signals.overlap < _FAILED_OVERLAP:
        yield f"The lung outlines overlap by only {signals.overlap:.0%}."
    if signals.volume_ratio <= 0:
        yield "One scan seems to be a mirror image of the other. Check the orientation in their headers."
    elif not 1 / _MOST_VOLUME_RATIO < signals.volume_ratio < _MOST_VOLUME_RATIO:
        yield f"The lungs would have to change to {signals.volume_ratio:.0%} of their volume: no breath does that."


def _doubts(signals: Signals, doubtful_place: str) -> Iterator[str]:
    if signals.doubtful_ml > DOUBTFUL_ML or signals.unrelated_ml > 0:
        extent = f"about {signals.doubtful_ml:.0f} ml" if signals.doubtful_ml > DOUBTFUL_ML else "a small spot"
        yield (
            f"The vessels do not line up in {extent} of {doubtful_place}: it is misaligned, or has changed. "
            "The confidence map shows where."
        )
    if signals.agreement < _WEAK_AGREEMENT:
        yield "The vessels match only weakly, as with thick slices, heavy noise or very different breaths."
    if signals.overlap < _WEAK_OVERLAP:
        yield f"The lung outlines overlap by only {signals.overlap:.0%}. Look for collapse, effusion or resection."
    if signals.coverage < _WEAK_COVERAGE:
        yield f"The follow-up covers only {signals.coverage:.0%} of the baseline's lungs. The rest is not aligned."
    if signals.folded_ml > 0:
        yield f"The mapping folds over itself in {signals.folded_ml:.1f} ml of lung."
    if signals.implausible_share > _IMPLAUSIBLE_SHARE:
        yield f"{signals.implausible_share:.0%} of the lung is squeezed or stretched more than breathing explains."


def place_in_lungs(point: Array | None, lungs: Volume) -> str:
    if point is None:
        return "the lungs"
    corners = lungs.nonzero_corners()
    leftward, _, upward = (point - corners.min(axis=0)) / np.ptp(corners, axis=0)
    zone = ("lower", "middle", "upper")[int(np.clip(3 * upward, 0, 2))]
    side = "" if np.ptp(corners[:, 0]) < _TWO_LUNGS_WIDTH_MM else "left " if leftward > 0.5 else "right "
    return f"the {zone} zone of the {side}lung"
