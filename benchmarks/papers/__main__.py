"""Run the experiments: `python -m benchmarks.papers [NAME ...]`."""

import argparse
import os
import time
from importlib import import_module
from pathlib import Path

from mgrf_registration.base.blas import ONE_BLAS_THREAD

EXPERIMENTS = ("accuracy", "smoothness", "neighbours", "capture", "shift", "warps", "cost", "remapped")


def main() -> None:
    # Times are CPU times on one thread, and BLAS reads its setting when numpy loads.
    os.environ.update(ONE_BLAS_THREAD, MGRF_THREADS="1")
    from benchmarks.cases import ROOT
    from benchmarks.papers.report import Report

    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description="Repeat both papers' experiments.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(EXPERIMENTS)} (default: all)")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "papers", help="default: build/papers")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in EXPERIMENTS]:
        parser.error(f"there is no experiment {unknown[0]!r}; choose from {', '.join(EXPERIMENTS)}")

    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or EXPERIMENTS:
        print(f"## {name}\n", flush=True)
        import_module(f"benchmarks.papers.experiments.{name}").run(Report(arguments.out, name))
    print(f"Tables and figures are in {arguments.out}, after {time.process_time():.0f} s of CPU time.")


if __name__ == "__main__":
    main()
