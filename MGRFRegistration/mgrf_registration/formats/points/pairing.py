"""Which point of one list belongs to which of the other."""

import re
from collections.abc import Sequence

from mgrf_registration.base.errors import InputError, PairingNeeded
from mgrf_registration.landmarks.landmark import Landmark, LandmarkPair

PAIRINGS = ("label", "order")
_ABSENT = Landmark("", None)


def pair_landmarks(
    baseline: Sequence[Landmark], followup: Sequence[Landmark], *, by: str | None = None
) -> list[LandmarkPair]:
    """By label where the lists share labels, or numbers as in B-1 and F-1, and by order otherwise.

    A point with no partner gives an incomplete pair. Where labels and order leave a doubt, `by` must settle it.
    """
    first, second, are_numbers = _keys(baseline, followup)
    if (by or _choose(first, second, are_numbers)) == "order":
        if len(baseline) != len(followup):
            raise InputError(
                f"The baseline list has {len(baseline)} points and the follow-up list has {len(followup)}, so they "
                "cannot be paired in order. Give partners the same label, or remove the points that have none."
            )
        return [_pair(*points, number) for number, points in enumerate(zip(baseline, followup, strict=True), 1)]
    if not (_are_names(first) and _are_names(second)):
        raise InputError("To pair by label, every point needs a label that no other in its list has.")
    in_baseline, in_followup = dict(zip(first, baseline, strict=True)), dict(zip(second, followup, strict=True))
    keys = enumerate(in_baseline | in_followup, 1)
    return [_pair(in_baseline.get(key, _ABSENT), in_followup.get(key, _ABSENT), number) for number, key in keys]


def _keys(baseline: Sequence[Landmark], followup: Sequence[Landmark]) -> tuple[list[str], list[str], bool]:
    first, second = ([point.label.strip().casefold() for point in points] for points in (baseline, followup))
    first_numbers, second_numbers = _serial_numbers(first), _serial_numbers(second)
    if first_numbers and second_numbers:
        return first_numbers, second_numbers, True
    return first, second, False


def _serial_numbers(labels: list[str]) -> list[str]:
    """The numbers of labels that differ in nothing else, as Slicer gives them."""
    stems = [re.sub(r"\d+$", "", label) for label in labels]
    if len(set(stems)) != 1 or stems[0] in labels:
        return []
    return [label[len(stems[0]) :].lstrip("0") or "0" for label in labels]


def _are_names(keys: list[str]) -> bool:
    return all(keys) and len(set(keys)) == len(keys)


def _choose(first: list[str], second: list[str], are_numbers: bool) -> str:
    shared = (set(first) & set(second)) - {""}
    in_step = len(first) == len(second) and all(
        a == b or not {a, b} & shared for a, b in zip(first, second, strict=True)
    )
    if not shared or in_step:
        return "order"
    # A point deleted and placed again gets a new number, which shifts the numbers of one list against the other.
    is_renumbered = are_numbers and len(shared) < min(len(first), len(second))
    if _are_names(first) and _are_names(second) and not is_renumbered:
        return "label"
    raise PairingNeeded(
        "The labels and the order of the two lists pair the points differently, and the labels repeat or do not "
        "all match. Give partners the same label, or say which to follow."
    )


def _pair(baseline: Landmark, followup: Landmark, number: int) -> LandmarkPair:
    return LandmarkPair(
        baseline.label or followup.label or str(number),
        baseline.lps,
        followup.lps,
        baseline.guide or followup.guide,
        baseline.by_registration or followup.by_registration,
    )
