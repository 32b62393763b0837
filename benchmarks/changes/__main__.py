"""`python -m benchmarks.changes [PART ...]` prints the tables of docs/changes.md, or fits the ranking's weights."""

import argparse
import time

from benchmarks.cases import load_case
from benchmarks.changes.planted import Run, planted_pair
from benchmarks.changes.rivals import print_rivals
from benchmarks.changes.sensitivity import outcome_of, print_sensitivity
from benchmarks.changes.weights import print_weights
from benchmarks.tables import print_table
from mgrf_registration import find_changes, register

TUNING_SEEDS = {"spread": (1, 2, 3), "rider": (1, 2), "two-kernels": (1,), "sim-thin": (1,)}
PUBLISHED_SEEDS = {"spread": (11, 12, 13, 14), "rider": (15, 16), "two-kernels": (17,), "sim-thin": (18,)}


def runs(seeds: dict[str, tuple[int, ...]], *, set_aside: bool = True) -> list[Run]:
    return [planted_pair(name, seed, set_aside=set_aside) for name, some in seeds.items() for seed in some]


def sensitivity() -> None:
    print_sensitivity([outcome_of(run) for run in runs({name: (0, *some) for name, some in PUBLISHED_SEEDS.items()})])


def speed() -> None:
    case, started = load_case("sim-thin"), time.process_time()
    result = register(case.baseline, case.followup, keep_scans=True)
    registered = time.process_time()
    found = find_changes(result)
    seconds = (registered - started, time.process_time() - registered)
    row = [*(f"{part:.1f}" for part in seconds), f"{seconds[1] / seconds[0]:.2f}", len(found.proposals)]
    print_table(["Registration, CPU s", "Search, CPU s", "Ratio", "Proposals"], [row])


parts = {
    "sensitivity": sensitivity,
    "rivals": lambda: print_rivals(runs(PUBLISHED_SEEDS)),
    "speed": speed,
    "weights": lambda: print_weights(runs(TUNING_SEEDS, set_aside=False)),
}
if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts), metavar="PART", help=f"any of {', '.join(parts)}")
    for name in parser.parse_args().parts or ("sensitivity", "rivals", "speed"):
        parts[name]()
