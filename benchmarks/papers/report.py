"""Where an experiment puts its tables and figures."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.tables import table_lines


class Report:
    """Writes NAME.md and NAME.png, and prints the tables too."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path, self._tables = folder / name, list[str]()

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[str | int | float]]) -> None:
        cells = [[f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
        lines = table_lines(header, cells)
        self._tables.append("\n".join([caption, "", *lines, ""]))
        self._path.with_suffix(".md").write_text("\n".join(self._tables), encoding="utf-8")
        print(self._tables[-1], flush=True)

    def figure(self, figure: Figure) -> None:
        figure.savefig(self._path.with_suffix(".png"), dpi=80)


def new_figure(rows: int, columns: int) -> tuple[Figure, list]:
    figure = Figure((11, 3.4 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def timed[Output](function: Callable[..., Output], *arguments: object, **keywords: object) -> tuple[Output, float]:
    """What the call returns, and the CPU seconds that it took."""
    started = time.process_time()
    return function(*arguments, **keywords), time.process_time() - started
