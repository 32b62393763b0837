"""Progress, cancellation, timings and convergence curves of one run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mgrf_registration.base.errors import Cancelled

Progress = Callable[[float, str], None]  # the fraction done, and what is under way


@dataclass(frozen=True)
class Convergence:
    """The similarity after each step of one level. Higher is better; levels are not on one scale."""

    stage: str
    spacing_mm: float
    values: list[float]


@dataclass
class Monitor:
    progress: Progress | None = None
    cancelled: Callable[[], bool] | None = None
    timings: dict[str, float] = field(default_factory=dict)
    convergence: list[Convergence] = field(default_factory=list)
    _span: tuple[float, float] = (0.0, 1.0)
    _message: str = ""

    @contextmanager
    def phase(self, name: str, message: str, end: float) -> Iterator[None]:
        """A timed part of the run, which takes the progress up to `end`."""
        self._span, self._message = (self._span[1] if self.timings else 0.0, end), message
        started = time.perf_counter()
        self.advance(0)
        yield
        self.timings[name] = round(time.perf_counter() - started, 3)
        self.advance(1)

    def advance(self, share_of_phase: float) -> None:
        self.check()
        if self.progress:
            self.progress(self._span[0] * (1 - share_of_phase) + self._span[1] * share_of_phase, self._message)

    def check(self) -> None:
        if self.cancelled and self.cancelled():
            raise Cancelled

    def curve(self, stage: str, spacing_mm: float) -> Callable[[float], None]:
        """Starts a convergence curve, and returns what records each step on it."""
        curve = Convergence(stage, spacing_mm, [])
        self.convergence.append(curve)

        def record(value: float) -> None:
            self.check()
            curve.values.append(value)

        return record
