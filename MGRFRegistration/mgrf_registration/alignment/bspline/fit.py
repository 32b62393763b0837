"""Gradient ascent on a B-spline's coefficients, against its stiffness."""

from collections.abc import Callable, Sequence

import numpy as np

from mgrf_registration.alignment.ascent import Objective, ascend
from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.separable import apply_per_axis
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.volume import Volume

_MEMBRANE_PER_MM2 = 1 / 60**2  # stretching outweighs bending for motion broader than about 60 mm
_MEASURE_CURVATURE = 0.1  # of a typical measure, per square voxel: only the speed of convergence depends on it
_TOLERANCE_VOXELS = 0.005


def _cosine_modes(knots: Grid) -> list[Array]:
    """Per axis, the orthonormal DCT as [mode, knot]."""
    modes = [np.cos(np.pi * np.arange(n)[:, None] * (np.arange(n) + 0.5) / n) for n in knots.shape]
    return [(matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).astype(np.float32) for matrix in modes]


def _mode_curvatures(knots: Grid) -> Array:
    """The Laplacian is diagonal in the cosine modes; these are its entries, negated, per square millimetre."""
    k, j, i = np.ix_(*[2 - 2 * np.cos(np.pi * np.arange(count) / count) for count in knots.shape])
    return ((k + j + i) / knots.spacing[0] ** 2).astype(np.float32)


def median_curvature(spline: Spline, lungs: Volume) -> float:
    """The typical length of the displacement's Laplacian in the lungs, per millimetre."""
    modes = _cosine_modes(spline.knots)
    amplitudes = apply_per_axis(spline.coefficients, modes) * _mode_curvatures(spline.knots)
    lengths = np.linalg.norm(apply_per_axis(amplitudes, [matrix.T for matrix in modes]), axis=0)
    in_lung = resample(lungs, spline.knots, fill=0, dtype=bool).array
    return float(np.median(lengths[in_lung] if in_lung.any() else lengths))


def fit_spline(
    terms: Sequence[Objective],
    start: Spline,
    *,
    stiffness: float,
    volume_mm3: float,
    voxel_mm: float,
    steps: int,
    on_step: Callable[[float], None] | None = None,
) -> Spline:
    """Maximise the sum of `terms`, which are means over `volume_mm3`, less bending and a little membrane energy.

    The parameters are cosine modes, scaled so that stiff and soft ones converge together.
    """
    modes, curvatures = _cosine_modes(start.knots), _mode_curvatures(start.knots)
    to_knots = [matrix.T for matrix in modes]
    knots_in_volume = volume_mm3 / start.knots.voxel_mm3
    bending = np.float32(stiffness) * curvatures * (curvatures + _MEMBRANE_PER_MM2)
    scale = (bending + np.float32(_MEASURE_CURVATURE / voxel_mm**2)) ** -0.5
    bending /= knots_in_volume

    def objective(parameters: Array) -> tuple[float, Array]:
        amplitudes = parameters * scale
        coefficients = apply_per_axis(amplitudes, to_knots)
        values, gradients = zip(*(term(coefficients) for term in terms), strict=True)
        restoring = bending * amplitudes
        energy = float((restoring * amplitudes).sum(dtype=float)) / 2
        return sum(values) - energy, (apply_per_axis(sum(gradients[1:], gradients[0]), modes) - restoring) * scale

    parameters = ascend(
        objective,
        apply_per_axis(start.coefficients, modes) / scale,
        steps=steps,
        length_of=lambda step: float(np.sqrt(np.square(step * scale).sum() / knots_in_volume)),
        longest_step=voxel_mm / 2,
        tolerance=voxel_mm * _TOLERANCE_VOXELS,
        on_step=(lambda _, value: on_step(value)) if on_step else None,
    )
    return Spline(start.knots, apply_per_axis(parameters * scale, to_knots))
