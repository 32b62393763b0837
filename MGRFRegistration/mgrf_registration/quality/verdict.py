"""The verdict on a transform."""

from dataclasses import asdict, replace

import numpy as np

from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.quality.assessment import Quality, Verdict
from mgrf_registration.quality.confidence import confidence_of, doubted_around
from mgrf_registration.quality.places import place_name
from mgrf_registration.quality.reasons import doubts, extent_judged, failures, misaligned, wrong_scale
from mgrf_registration.quality.scale import chest_stretch
from mgrf_registration.quality.signals import measure_signals
from mgrf_registration.quality.spots import misaligned_spot
from mgrf_registration.similarity.agreement import LEVEL_MM, agreement_of, detail_pair


def judge(baseline: PreparedChest, followup: PreparedChest, transform: Transform, values_correspond: bool) -> Quality:
    pair = detail_pair(baseline, followup, transform, values_correspond)
    agreement = agreement_of(pair)
    confidence = confidence_of(agreement, transform)
    signals, places = measure_signals(baseline, followup, transform, pair, agreement)
    values = {name: round(float(value), 4) for name, value in asdict(signals).items()}
    if reasons := list(failures(signals)):
        return Quality(Verdict.FAILED, reasons, values, confidence)

    reasons, stretch = list(doubts(signals, places)), chest_stretch(baseline, followup, transform)
    if stretch.is_of_bones:
        names = ("wall_width_ratio", "wall_depth_ratio", "wall_length_ratio")
        values |= dict(zip(names, stretch.ratios.round(4).tolist(), strict=True))
    if not (scale_is_plausible := stretch.wrong_axis is None):
        reasons.insert(0, wrong_scale(stretch))
    if not reasons:
        spot = misaligned_spot(pair, followup.level(LEVEL_MM), transform, agreement, confidence)
        if spot is not None:
            reasons = [misaligned("a small spot", place_name(spot, places.corners), "it is misaligned")]
            confidence = doubted_around(confidence, spot)
    verdict = Verdict.CHECK if reasons else Verdict.GOOD
    reasons = reasons or [f"The vessels line up, and the lungs' outlines overlap by {signals.overlap:.0%}."]
    return Quality(verdict, [*reasons, extent_judged(signals, places)], values, confidence, scale_is_plausible)


def judge_affine(
    baseline: PreparedChest, followup: PreparedChest, probe: Transform, values_correspond: bool
) -> Quality:
    """The quality of `probe.affine`, where `probe` adds a rough spline to it.

    Breathing alone keeps vessels from lining up under an affine, so only `probe` can tell whether the scans match.
    """
    probed = judge(baseline, followup, probe, values_correspond)
    if probed.verdict == Verdict.FAILED or probe.spline is None:
        return probed
    points = probed.confidence.grid.to_lps(np.argwhere(probed.confidence.array > 0))
    left_mm = np.linalg.norm(probe(points) - probe.affine(points), axis=1)
    own = judge(baseline, followup, probe.affine, values_correspond)
    if own.verdict == probed.verdict == Verdict.GOOD:
        return own
    reason = (
        f"The lungs are aligned only as a whole: vessels are typically {np.median(left_mm):.0f} mm off, and in places "
        f"{np.percentile(left_mm, 95):.0f} mm or more. The deformable stage corrects this."
    )
    others = probed.reasons if probed.verdict == Verdict.CHECK else probed.reasons[1:]
    return replace(own, verdict=Verdict.CHECK, reasons=[reason, *others], scale_is_plausible=probed.scale_is_plausible)
