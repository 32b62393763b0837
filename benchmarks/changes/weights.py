"""Fits the weights that rank the spots, on planted nodules of the patients who were not set aside."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from benchmarks.changes.planted import FALSE, Run
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.prepared import prepare_chest
from mgrf_registration.pair.difference.matched import MatchedPair, match_pair
from mgrf_registration.pair.difference.spots import WEIGHTS, Peaks, find_peaks

_KINDS = {"difference": ("new", "gone"), "growth": ("larger", "smaller")}
_RIDGE, _STEPS, _MOST_STEP = 0.5, 30, 8.0


def matched(run: Run) -> MatchedPair:
    lungs = (run.result.baseline_lungs, run.result.followup_lungs)
    chests = map(prepare_chest, (scan.volume for scan in run.result.scans), lungs, SIDES)
    return match_pair(*chests, run.result.transform)


def examples(run: Run, found: Sequence[Peaks], cue: str, names: Sequence[str]) -> list[Array]:
    """Rows of logarithms, each ending in 1: first the false peaks, then those of each planted change that has any."""
    own = [one for one in found if one.cue == cue]
    rows = np.vstack([np.column_stack([*map(one.logs.get, names), np.ones(len(one.centres))]) for one in own])
    truth = np.concatenate([run.truth_at(one.centres, one.sign) for one in own])
    wanted = [n for n, plant in enumerate(run.plants) if plant.scenario.kind in _KINDS[cue] and n in truth]
    return [rows[truth == number] for number in (FALSE, *wanted)]


def fitted(false: Array, changes: Sequence[Array]) -> tuple[Array, float]:
    """Logistic weights and their loss. A change has several peaks, and is found if their odds add up."""
    true, change = np.vstack(changes), np.repeat(np.arange(len(changes)), list(map(len, changes)))
    ridge = np.diag([_RIDGE] * (false.shape[1] - 1) + [0])
    weights = np.append(np.zeros(false.shape[1] - 1), -5.0)
    for _ in range(_STEPS):
        odds, wrong = np.exp(np.clip(true @ weights, -40, 40)), special.expit(false @ weights)
        total = np.bincount(change, odds)
        share, right = odds / total[change], (total / (1 + total))[change]
        slope = false.T @ wrong - true.T @ (share * (1 - right)) + ridge @ weights
        bend = (false.T * wrong * (1 - wrong)) @ false + (true.T * share * (right * (1 - right) + 0.02)) @ true + ridge
        step = np.linalg.solve(bend, slope)
        weights -= step / max(1, np.abs(false @ step).max() / _MOST_STEP)
    return weights, float(np.logaddexp(0, false @ weights).sum() + np.log1p(1 / total).sum())


def print_weights(runs: Sequence[Run]) -> None:
    found = [find_peaks(matched(run)) for run in runs]
    for cue, old in WEIGHTS.items():
        names = [name for name in old if name != "constant"]
        each = [examples(run, peaks, cue, names) for run, peaks in zip(runs, found, strict=True)]
        weights, _ = fitted(np.vstack([rows[0] for rows in each]), [rows for one in each for rows in one[1:]])
        print(cue, dict(zip([*names, "constant"], weights.round(2).tolist(), strict=True)))
