"""The verdict on sound pairs, on spoilt transforms and on different people.

python -m benchmarks.verdicts
"""

from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np

from benchmarks.cases import LANDMARK_CASES, load_case
from benchmarks.spoiling import with_bump
from benchmarks.tables import print_table
from mgrf_registration import Result, register
from mgrf_registration.chest.prepared import prepare_chest
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.quality.verdict import judge

SOUND = (*LANDMARK_CASES, "rider")
SPOILT = ("spread", "rider", "sim-thick", "sim-thin")
PEOPLE = ("spread", "rider", "popi", "sim-thick", "copd4")
BUMPS = 12
SIGMA_MM = 10
SIGNALS = ("agreement", "doubtful_ml", "unrelated_ml", "overlap", "curvature")


def scans_of(name: str) -> list[Volume]:
    case = load_case(name)
    return [read_scan(path).volume for path in (case.baseline, case.followup)]


@cache
def registered(name: str) -> Result:
    return register(*scans_of(name))


def spoilt_row(name: str) -> list[object]:
    """Bumps of 10 mm in random directions, anywhere in the lungs."""
    result, rng = registered(name), np.random.default_rng(1)
    chests = [prepare_chest(scan, None, name) for scan in scans_of(name)]
    places, caught, shown = chests[0].lungs.grid.to_lps(np.argwhere(chests[0].lungs.array)), 0, 0
    for centre, direction in zip(rng.choice(places, BUMPS), rng.normal(size=(BUMPS, 3)), strict=True):
        spoilt = with_bump(result.transform, centre, 10 * direction / np.linalg.norm(direction), SIGMA_MM)
        quality = judge(*chests, spoilt, True)
        caught, shown = caught + (quality.verdict != "good"), shown + int(quality.confidence_at(centre) < 0.5)
    return [name, caught, shown]


def separation(name: str) -> str:
    case, result = load_case(name), registered(name)
    errors = np.linalg.norm(result.transform(case.baseline_points) - case.followup_points, axis=1)
    confidence = result.quality.confidence_at(case.baseline_points)
    wrong, right = confidence[errors > 5], confidence[errors < 2]
    area = (np.sign(right - wrong[:, None]).mean() + 1) / 2
    return f"{name}: area under the ROC curve {area:.2f}, {len(wrong)} landmarks over 5 mm, {len(right)} under 2 mm."


def main() -> None:
    rows = ([name, registered(name).verdict, *map(registered(name).quality.signals.get, SIGNALS)] for name in SOUND)
    print_table(["Sound pair", "Verdict", *SIGNALS], rows)
    print_table([f"Of {BUMPS} bumps", "Not good", "Shown on the map"], map(spoilt_row, SPOILT))
    print(separation("copd2"))
    qualities = [register(load_case(a).baseline, load_case(b).followup).quality for a, b in combinations(PEOPLE, 2)]
    highest = max(quality.signals["agreement"] for quality in qualities)
    verdicts = dict(Counter(quality.verdict for quality in qualities))
    print(f"Different people: {verdicts}, agreement up to {highest:.2f}.")


if __name__ == "__main__":
    main()
