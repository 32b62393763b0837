"""The one optimiser: limited-memory BFGS ascent.

scipy's takes its sums from BLAS, whose rounding depends on the number of threads, and on a spline's hundred thousand
parameters its own work costs as much as the measure's.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from mgrf_registration.base.arrays import Array

Objective = Callable[[Array], tuple[float, Array]]

_MEMORY = 8  # past steps that shape the next one
_RETREATS = 4  # times that a step which does not gain is cut to a third
_PATIENCE = 3  # short steps in a row that end the climb


def _dot(first: Array, second: Array) -> float:
    return float(np.einsum("i,i", first.ravel(), second.ravel()))


def _direction(gradient: Array, history: deque[tuple[Array, Array, float]]) -> Array:
    direction, shares = gradient.copy(), []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, direction) / curvature)
        direction -= shares[-1] * change
    _, change, curvature = history[-1]
    direction *= curvature / _dot(change, change)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - _dot(change, direction) / curvature) * step
    return direction


def ascend(
    objective: Objective,
    start: Array,
    *,
    steps: int,
    length_of: Callable[[Array], float],
    longest_step: float,
    tolerance: float,
    on_step: Callable[[Array, float], None] | None = None,
) -> Array:
    """Climb from `start` until a few steps in a row are shorter than `tolerance`, as `length_of` measures them.

    `on_step` gets the position and value at the start and after each step.
    """
    position, (value, gradient) = start, objective(start)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    short_steps = 0
    if on_step:
        on_step(position, value)
    for _ in range(steps):
        step = _direction(gradient, history) if history else gradient
        length = length_of(step)
        if not length > 0:
            break
        scale = min(1, longest_step / length) if history else longest_step / 4 / length
        for _ in range(_RETREATS):
            new_value, new_gradient = objective(position + scale * step)
            if new_value > value:
                break
            scale /= 3
        else:
            if not history:
                break
            history.clear()
            continue
        step, change = scale * step, gradient - new_gradient
        if (curvature := _dot(step, change)) > 0:
            history.append((step, change, curvature))
        position, value, gradient = position + step, new_value, new_gradient
        if on_step:
            on_step(position, value)
        short_steps = short_steps + 1 if scale * length < tolerance else 0
        if short_steps == _PATIENCE:
            break
    return position
