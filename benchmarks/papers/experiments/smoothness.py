"""The first paper's figure 2: each measure along the search path, and how many local maxima it has."""

import numpy as np
from scipy.signal import find_peaks

from benchmarks.papers.pairs import ANCHORED, METRICS, PRINTED, Pair, after, load_pair, repositioning
from benchmarks.papers.report import Report, new_figure
from mgrf_registration.alignment.affine.fit import fit_affine
from mgrf_registration.alignment.affine.stage import VOXELS, level_pair
from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.comparison import some_of

CASES = ("spread", "popi", "sim-thick")
_MEASURES = (ANCHORED, PRINTED, "MI", "NMI")
_SPACINGS_MM = (4.0, 2.0)
_LINES = 6
_DEGREES, _MM = 20, 30
_SHARES = np.linspace(-1, 1, 61)
_PROMINENCE = 0.01  # of a curve's range


class _Landscape:
    """The measures on one level of a pair, as functions of the affine."""

    def __init__(self, pair: Pair, spacing_mm: float) -> None:
        self.fixed, self.moving = level_pair(pair.baseline, pair.followup, spacing_mm)
        voxels = some_of(np.flatnonzero(self.fixed.lungs), VOXELS)
        self.comparisons = {name: METRICS[name].first_affine(self.fixed, self.moving, voxels) for name in _MEASURES}

    def along(self, name: str, path: list[Transform]) -> Array:
        """Scaled to run from 0 to 1."""
        comparison = self.comparisons[name]
        points = self.fixed.grid.to_lps(np.column_stack(np.unravel_index(comparison.voxels, self.fixed.grid.shape)))
        followup = Volume(comparison.followup, self.moving.grid)
        values = np.array([comparison.score(sample(followup, transform(points)))[0] for transform in path])
        return (values - values.min()) / np.ptp(values)

    def search_path(self, name: str, start: Transform) -> list[Transform]:
        path: list[Transform] = []
        grids = self.fixed.grid, self.moving.grid
        fit_affine(self.comparisons[name], *grids, start, on_step=lambda transform, _: path.append(transform))
        return path


def _line(pair: Pair, seed: int) -> list[Transform]:
    """Rigid motions to either side of the landmarks' own affine."""
    best = pair.landmark_affine
    return [after(repositioning(pair, share * _DEGREES, share * _MM, seed), best) for share in _SHARES]


def run(report: Report) -> None:
    rows = []
    for spacing_mm in _SPACINGS_MM:
        peaks: dict[str, list[int]] = {name: [] for name in _MEASURES}
        on_target = dict.fromkeys(_MEASURES, 0)
        for pair in map(load_pair, CASES):
            landscape = _Landscape(pair, spacing_mm)
            for line in (_line(pair, seed) for seed in range(_LINES)):
                for name in _MEASURES:
                    values = landscape.along(name, line)
                    # Padded, so that a rise towards either end counts as a maximum too.
                    peaks[name].append(len(find_peaks(np.pad(values, 1), prominence=_PROMINENCE)[0]))
                    on_target[name] += bool(abs(_SHARES[values.argmax()]) * _MM <= 3)
        rows += [
            [name, f"{spacing_mm:g} mm", float(np.mean(peaks[name])), peaks[name].count(1), on_target[name]]
            for name in _MEASURES
        ]
    report.table(
        f"{_LINES * len(CASES)} lines through the landmarks' affine, {_DEGREES}° and {_MM} mm to either side.",
        ["Measure", "Level", "Local maxima a line", "Lines with one maximum", "Lines whose highest is within 3 mm"],
        rows,
    )
    _draw(report, load_pair(CASES[0]))


def _draw(report: Report, pair: Pair) -> None:
    landscape, line = _Landscape(pair, _SPACINGS_MM[0]), _line(pair, 0)
    figure, (steps, errors, across) = new_figure(1, 3)
    paths = {name: landscape.search_path(name, line[len(line) * 3 // 4]) for name in _MEASURES}
    for name in _MEASURES:
        style = "--" if name == "NMI" else "-"  # it lies on top of MI
        steps.plot(landscape.along(name, paths[ANCHORED]), style, label=name)
        errors.semilogy([pair.error(transform) for transform in paths[name]], style)
        across.plot(_SHARES * _MM, landscape.along(name, line), style)
    steps.set(title="Along the anchored energy's search", xlabel="Step", ylabel="Measure, scaled")
    errors.set(title="Along each measure's own search", xlabel="Step", ylabel="Landmark error, mm")
    across.set(title="Along a line through the answer", xlabel=f"Shift, mm (with {_DEGREES}° for {_MM} mm)")
    figure.legend(loc="outside lower center", ncols=len(_MEASURES))
    report.figure(figure)
