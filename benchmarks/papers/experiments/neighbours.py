"""The first paper's LCDG against plain EM: how many neighbours each keeps, and whether the affine gains."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from benchmarks.cases import LANDMARK_CASES
from benchmarks.papers.pairs import ANCHORED, METRICS, alone, load_pair
from benchmarks.papers.report import Report, new_figure
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.chest.prepared import STANDARD_MM
from mgrf_registration.similarity.comparison import Comparison, some_of
from mgrf_registration.similarity.gibbs.anchored import anchored_table, equalised, field_of, learn_level, table_score
from mgrf_registration.similarity.gibbs.appearance import GREYS, learn_model, potentials_and_energies
from mgrf_registration.similarity.gibbs.cooccurrence import GreyField
from mgrf_registration.similarity.gibbs.lcdg import BINS, Mixture, fit_two_gaussians

_WIDE_RADIUS = 10  # the paper does not give its window, but it held at least 3,927 offsets
_VOXELS = 20_000
_PICTURED = "sim-thick"


def _anchored_by_plain_em(baseline: PyramidLevel, followup: PyramidLevel, voxels: Array) -> Comparison:
    field = field_of(baseline)
    model = learn_level(baseline, field)
    model = replace(model, fit=fit_two_gaussians(model.energies))
    sites = field.sites(some_of(np.flatnonzero(baseline.lungs), _VOXELS))
    potentials, _ = potentials_and_energies(field.cooccurrences(sites, model.neighbours), len(sites))
    model = replace(model, potentials=potentials.astype(np.float32))
    return Comparison(voxels, equalised(followup), table_score(anchored_table(model, field, voxels)))


def _misfit(energies: Array, fit: Mixture) -> float:
    """The share of the histogram that the fit puts in the wrong bins."""
    density, edges = np.histogram(energies, BINS, density=True)
    return float(np.abs(density - sum(fit.class_densities((edges[1:] + edges[:-1]) / 2))) @ np.diff(edges)) / 2


def run(report: Report) -> None:
    figure, panels = new_figure(1, 2)
    kept, errors = [], []
    for name in LANDMARK_CASES:
        pair = load_pair(name)
        level = pair.baseline.level(STANDARD_MM)
        field = GreyField(equalised(level), level.lungs, GREYS, _WIDE_RADIUS)
        wide = learn_model(field, some_of(np.flatnonzero(level.lungs), _VOXELS), _WIDE_RADIUS, level.grid.steps)
        for model, panel in zip((wide, learn_level(level, field)), panels, strict=True):
            fits = {"LCDG": model.fit, "Plain EM": fit_two_gaussians(model.energies)}
            counts = [int(np.count_nonzero(model.energies >= fit.threshold)) for fit in fits.values()]
            kept.append([name, len(model.energies), *counts, *(_misfit(model.energies, fit) for fit in fits.values())])
            if name == _PICTURED:
                _draw(panel, model.energies, fits)
        metrics = METRICS[ANCHORED], alone(_anchored_by_plain_em)
        errors.append([name, *(pair.error(pair.align(metric)) for metric in metrics)])
    report.table(
        f"Offsets kept on the {STANDARD_MM:g} mm level, each standing for itself and its opposite.",
        ["Case", "Candidates", "LCDG keeps", "Plain EM keeps", "LCDG's misfit", "Plain EM's misfit"],
        sorted(kept, key=lambda row: -row[1]),
    )
    report.table("Mean landmark error in mm of the anchored energy alone.", ["Case", "LCDG", "Plain EM"], errors)
    report.figure(figure)


def _draw(panel: Axes, energies: Array, fits: dict[str, Mixture]) -> None:
    density, edges, _ = panel.hist(energies, BINS, density=True, log=True, color="0.8")
    values = np.linspace(edges[0], edges[-1], 400)
    for name, fit in fits.items():
        (curve,) = panel.plot(values, sum(fit.class_densities(values)), label=f"{name}, and its threshold")
        panel.axvline(fit.threshold, color=curve.get_color(), linestyle="--")
    panel.set(title=f"{len(energies):,} candidates", xlabel="Energy of an offset", ylabel="Density")
    panel.set_ylim(density[density > 0].min() / 3, density.max() * 3)
    panel.legend()
