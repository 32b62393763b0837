"""The limits on each signal, and what passing one means in a reader's words."""

from collections.abc import Iterator

from mgrf_registration.quality.places import has_two_lungs, place_name
from mgrf_registration.quality.scale import Stretch
from mgrf_registration.quality.signals import Places, Signals

# Each limit lies between the sound benchmark pairs and the spoilt or mismatched ones: see docs/benchmarks.md.
_FAILED_AGREEMENT, _WEAK_AGREEMENT = 0.45, 0.6
_FORCED_CURVATURE_PER_MM = 0.012
_NOISY_BELOW_CEILING = 0.75
_DOUBTFUL_ML = 15.0
_UNSHARED_ML = 10.0
_LUNGLESS_SIDE_MM = 70
_FAILED_OVERLAP, _WEAK_OVERLAP = 0.5, 0.88
_FAILED_COVERAGE, _WEAK_COVERAGE = 0.1, 0.85
_LEAST_JUDGED_LITRES = 0.08
_IMPLAUSIBLE_SHARE = 0.01
_MOST_VOLUME_RATIO = 4.0
_STRETCH_WORDS = (("wider", "narrower"), ("deeper", "shallower"), ("longer", "shorter"))


def failures(signals: Signals) -> Iterator[str]:
    coverage = max(signals.coverage, signals.followup_coverage)
    if coverage < _FAILED_COVERAGE or signals.judged_litres < _LEAST_JUDGED_LITRES:
        yield "The scans share too little lung to be aligned."
        return
    # Enough bending gets some agreement out of any two lungs.
    least = _WEAK_AGREEMENT if signals.curvature > _FORCED_CURVATURE_PER_MM else _FAILED_AGREEMENT
    if signals.agreement < least * signals.noise_ceiling:
        yield "The vessels of the two scans do not match. They may be of different people, or the alignment went wrong."
    if signals.overlap < _FAILED_OVERLAP:
        yield f"The lung outlines overlap by only {signals.overlap:.0%}."
    if signals.volume_ratio <= 0:
        yield "One scan seems to be a mirror image of the other. Check the orientation in their headers."
    elif not 1 / _MOST_VOLUME_RATIO < signals.volume_ratio < _MOST_VOLUME_RATIO:
        yield f"The lungs would have to change to {signals.volume_ratio:.0%} of their volume: no breath does that."


def doubts(signals: Signals, places: Places) -> Iterator[str]:
    for ml, centre, dense in (
        (signals.baseline_only_ml, places.baseline_only, "follow-up"),
        (signals.followup_only_ml, places.followup_only, "baseline"),
    ):
        if ml > _UNSHARED_ML:
            yield (
                f"About {ml:.0f} ml of {place_name(centre, places.corners)} is not aerated lung in the {dense} scan, "
                "or is missing from its mask. Look for consolidation, a mass, collapse, effusion or resection. "
                "The alignment there is not confirmed."
            )
    if signals.lungless_side_mm > _LUNGLESS_SIDE_MM:
        yield "Neither scan shows aerated lung on one side of the chest, or the masks lack it. It is not aligned."
    is_weak = signals.agreement < _WEAK_AGREEMENT
    if is_weak and signals.noise_ceiling < _NOISY_BELOW_CEILING:
        yield "The scans match as well as their heavy noise allows, but it is too heavy to confirm the fine alignment."
    else:
        if signals.doubtful_ml > _DOUBTFUL_ML:
            yield misaligned(f"about {signals.doubtful_ml:.0f} ml", place_name(places.doubtful, places.corners))
        elif signals.unrelated_ml > 0:
            yield misaligned("a small spot", place_name(places.unrelated, places.corners))
        if is_weak:
            yield "The vessels match only weakly, as with thick slices, heavy noise or very different breaths."
    if signals.overlap < _WEAK_OVERLAP:
        yield f"The lung outlines overlap by only {signals.overlap:.0%}. Look for collapse, effusion or resection."
    for share, short, whole in (
        (signals.coverage, "follow-up", "baseline"),
        (signals.followup_coverage, "baseline", "follow-up"),
    ):
        if share < _WEAK_COVERAGE:
            yield f"The {short} covers only {share:.0%} of the {whole}'s lungs. The rest is not aligned."
    if signals.folded_ml > 0:
        yield f"The mapping folds over itself in {signals.folded_ml:.1f} ml of lung."
    if signals.implausible_share > _IMPLAUSIBLE_SHARE:
        yield f"{signals.implausible_share:.0%} of the lung is squeezed or stretched more than breathing explains."


def misaligned(extent: str, place: str, cause: str = "it is misaligned, or has changed") -> str:
    return f"The vessels do not line up in {extent} of {place}: {cause}. The confidence map shows where."


def wrong_scale(stretch: Stretch) -> str:
    assert stretch.wrong_axis is not None
    ratio = stretch.ratios[stretch.wrong_axis]
    word = _STRETCH_WORDS[stretch.wrong_axis][int(ratio < 1)]
    subject = "The chest wall is" if stretch.is_of_bones else "The lungs are"
    size = "slice spacing" if stretch.wrong_axis == 2 else "pixel size"
    return (
        f"{subject} {abs(ratio - 1):.0%} {word} in the follow-up, which breathing cannot explain. Unless the "
        f"patient is a growing child, one scan's {size} is wrong. Sizes cannot be compared between these scans."
    )


def extent_judged(signals: Signals, places: Places) -> str:
    share = min(1, signals.judged_share)
    one_lung = "" if has_two_lungs(places.corners) else " Only one lung was found."
    return f"Judged: {signals.judged_litres:.1f} L, or {share:.0%} of the aerated lung in either scan.{one_lung}"
