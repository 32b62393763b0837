"""The second paper's experiment 1: a strip with inverted grey values slides over the slice that it was cut from."""

import numpy as np

from benchmarks.papers.report import Report, new_figure, timed
from benchmarks.papers.slices import LEVELS, chest_slice, digitised, histogram_measures
from mgrf_registration.base.arrays import Array
from mgrf_registration.similarity.mutual_information import HistogramMeasure, joint_histogram, mutual_information
from mgrf_registration.similarity.parzen import WIDEST_WINDOW, fixed_window

_REFERENCE_ROWS, _FLOATING_ROWS, _TRUE_SHIFT = 86, 40, 56
_NOISE_LEVELS = (0, 3, 10)


def _strips(noise: float) -> tuple[Array, Array]:
    image, random = chest_slice(), np.random.default_rng(0)
    reference = image[(len(image) - _REFERENCE_ROWS) // 2 :][:_REFERENCE_ROWS]
    floating = LEVELS - 1 - reference[_REFERENCE_ROWS - 1 - _TRUE_SHIFT :][:_FLOATING_ROWS]
    return digitised(reference, noise, random), digitised(floating, noise, random)


def _wide_parzen_mi(counts: Array) -> tuple[float, Array]:
    """The paper does not give its fixed window's width, so its widest is tried beside the engine's."""
    smoothed, to_raw = fixed_window(counts, WIDEST_WINDOW)
    value, gradient = mutual_information(smoothed)
    return value, to_raw(gradient)


def _sweep(measure: HistogramMeasure, reference: Array, floating: Array) -> Array:
    """From an overlap of the reference's bottom row alone to one of its top row alone."""
    values = []
    for top in range(len(reference) - 1, -len(floating), -1):
        under = reference[max(top, 0) : top + len(floating)]
        over = floating[max(-top, 0) :][: len(under)]
        values.append(measure(joint_histogram(under.astype(np.intp).ravel(), over.ravel(), LEVELS)[0])[0])
    return np.array(values)


def _capture_range(values: Array) -> int:
    """How many shifts climb to the true one."""
    sides = values[_TRUE_SHIFT::-1], values[_TRUE_SHIFT:]
    return 1 + sum(int(np.cumprod(np.diff(side) < 0).sum()) for side in sides)


def run(report: Report) -> None:
    figure, panels = new_figure(1, len(_NOISE_LEVELS))
    rows = []
    for noise, panel in zip(_NOISE_LEVELS, panels, strict=True):
        strips = _strips(noise)
        measures = histogram_measures(*strips, LEVELS) | {f"Parzen MI, width {WIDEST_WINDOW}": _wide_parzen_mi}
        sweeps = {name: timed(_sweep, measure, *strips) for name, measure in measures.items()}
        for name, (values, seconds) in sweeps.items():
            at_ends = float(values[[0, -1]].max() / values[_TRUE_SHIFT])
            rows.append([name, noise, int(values.argmax()), at_ends, _capture_range(values), seconds / sweeps["MI"][1]])
            panel.plot(values, label=name)
        panel.set(title=f"Noise of {noise} grey levels", xlabel=f"Shift, rows (true: {_TRUE_SHIFT})", ylabel="Nats")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    report.table(
        f"The true shift is {_TRUE_SHIFT}; at 0 and {_REFERENCE_ROWS + _FLOATING_ROWS - 2} one row overlaps.",
        ["Measure", "Noise", "Highest at", "One row / true shift", "Shifts that climb to the truth", "Time / MI's"],
        rows,
    )
    report.figure(figure)
