"""The second paper's experiment 2: random thin-plate warps of a slice, undone with each of six measures."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from benchmarks.papers.report import Report, new_figure, timed
from benchmarks.papers.rivals.measures import conditional_score
from benchmarks.papers.rivals.thin_plate import OverlapScore, ThinPlate
from benchmarks.papers.slices import LEVELS, chest_slice, digitised, histogram_measures
from mgrf_registration.base.arrays import Array
from mgrf_registration.similarity.mutual_information import BINS, HistogramMeasure, histogram_score

_WARPS = 40
_LARGEST_MOVE = 8  # pixels, along each axis
_NOISE = 3


def _scores(plate: ThinPlate, reference: Array, floating: Array, bins: int) -> dict[str, OverlapScore]:
    levels = reference.ravel()

    def on_overlap(measure: HistogramMeasure) -> OverlapScore:
        return lambda inside: histogram_score(measure, levels[inside], bins)

    scores = {name: on_overlap(measure) for name, measure in histogram_measures(reference, floating, bins).items()}
    if bins == BINS:  # a region's 4,096 pixels could not fill 256 x 256 bins
        scores["Conditional MI"] = lambda inside: conditional_score(plate.cells[inside], levels[inside], bins)
    return scores


class _Outcome(NamedTuple):
    warping_index: float
    intensity_difference: float
    stopped_short: bool  # the true warp scores higher, so the fault lies with the search
    seconds: float


def _outcomes(image: Array) -> dict[int, dict[str, list[_Outcome]]]:
    """By bins and measure. The intensity difference is taken on the images without their noise."""
    plate, random = ThinPlate(image.shape), np.random.default_rng(1)
    outcomes: dict = {bins: defaultdict(list) for bins in (LEVELS, BINS)}
    for _ in range(_WARPS):
        moves = random.uniform(-_LARGEST_MOVE, _LARGEST_MOVE, plate.controls.shape)
        warped = plate.floating_image(image, moves)
        noisy = np.array([digitised(clean, _NOISE, random) for clean in (image, warped)])
        for bins, by_measure in outcomes.items():
            reference, floating = noisy * ((bins - 1) / (LEVELS - 1))
            for name, score_of in _scores(plate, reference, floating, bins).items():
                found, seconds = timed(plate.fit, floating, score_of)
                values, _, inside = plate.look_up(warped, found)
                index = float(np.linalg.norm(plate.displacement(found - moves), axis=0).mean())
                difference = float(np.abs(values - image.ravel())[inside].mean())
                similarity = plate.similarity(floating, score_of)
                by_measure[name].append(
                    _Outcome(index, difference, similarity(moves)[0] > similarity(found)[0], seconds)
                )
    return outcomes


def run(report: Report) -> None:
    rows, errors = [], {}
    for bins, by_measure in _outcomes(chest_slice()).items():
        adaptive = [outcome.warping_index for outcome in by_measure["Adaptive Parzen MI"]]
        plain_seconds = sum(outcome.seconds for outcome in by_measure["MI"])
        for name, outcomes in by_measure.items():
            index, difference, stopped_short, seconds = np.transpose(outcomes)
            quartiles = "{:.2f} ({:.2f} to {:.2f})".format(*np.percentile(index, [50, 25, 75]))
            counts = np.count_nonzero([index < adaptive, stopped_short], axis=1)
            rows.append([name, bins, quartiles, np.median(difference), *counts, seconds.sum() / plain_seconds])
            errors[f"{name}, {bins} bins"] = index, difference
    report.table(
        f"{_WARPS} warps. Medians, with quartiles in brackets.",
        [
            *("Measure", "Bins", "Warping index, pixels", "Intensity difference, levels"),
            *("Warps better than adaptive", "Stopped short", "Time / MI's"),
        ],
        rows,
    )
    _draw(report, errors)


def _draw(report: Report, errors: dict[str, tuple[Array, Array]]) -> None:
    figure, panels = new_figure(1, 2)
    titles = "Warping index, pixels", "Average intensity difference, grey levels"
    for panel, values, title in zip(panels, zip(*errors.values(), strict=True), titles, strict=True):
        panel.boxplot(values, orientation="horizontal", tick_labels=list(errors))
        panel.set(xscale="log", xlabel=title, ylim=(len(errors) + 0.5, 0.5))
        panel.tick_params(which="minor", labelbottom=False)
    panels[1].set(yticks=[], xlim=(1, None))
    report.figure(figure)
