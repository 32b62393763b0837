"""Which pairs of a study are registered, and what their verdicts say about each scan.

Scans are numbered from 0 in order of date. Each is registered to the one before. Where that link is weak, a bridge
spans it, so that one bad scan does not cut the study in two.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping

from mgrf_registration.pair.result import Result
from mgrf_registration.quality.assessment import Verdict

type Pair = tuple[int, int]  # the earlier scan, then the later
type Results = Mapping[Pair, Result]

LONGEST_BRIDGE = 4  # in scans. It bounds the registrations for each scan, however many fail.
_FIRM_SHARE = 0.7  # of the lung, that both scans show. With less, many nodules could not be carried across.


def is_usable(result: Result) -> bool:
    return result.verdict != Verdict.FAILED


def is_good(result: Result) -> bool:
    return result.verdict == Verdict.GOOD


def _is_firm(result: Result) -> bool:
    return is_good(result) and result.quality.signals.get("judged_share", 1) >= _FIRM_SHARE


def groups(count: int, results: Results, joins: Callable[[Result], bool]) -> list[int]:
    """For each scan, the earliest that it is connected with by results that `joins` accepts."""
    labels = list(range(count))
    for pair, result in results.items():
        if joins(result):
            kept, merged = sorted(labels[scan] for scan in pair)
            labels = [kept if label == merged else label for label in labels]
    return labels


def next_pair(count: int, results: Results, without: Collection[int] = ()) -> Pair | None:
    """The pair to register next, or None if the study is complete. Scans in `without` cannot be registered at all."""
    scans = [scan for scan in range(count) if scan not in without]
    firm, usable = groups(count, results, _is_firm), groups(count, results, is_usable)
    for place, later in enumerate(scans):
        before = scans[:place][::-1][:LONGEST_BRIDGE]
        for skipped, earlier in enumerate(before):
            if (earlier, later) in results:
                continue
            if skipped == 0:
                return earlier, later
            # A bridge must lead to scans that no nearer attempt has led to.
            labels = firm if skipped == 1 else usable
            is_new_group = labels[earlier] not in [labels[scan] for scan in (later, *before[:skipped])]
            is_known_bad = skipped > 1 and usable.count(usable[earlier]) == 1 < usable.count(usable[later])
            if is_new_group and not is_known_bad:
                return earlier, later
    return None


def cut_off_scans(count: int, results: Results) -> list[int]:
    """Those outside the largest connected group: all of them, if no two are aligned."""
    labels = groups(count, results, is_usable)
    ((largest, size),) = Counter(labels).most_common(1)
    return [scan for scan in range(count) if labels[scan] != largest or size == 1]


def misscaled_scans(count: int, results: Results) -> list[int]:
    """Those whose voxel size disagrees with that of most scans, so that their volumes cannot be compared."""
    labels = groups(count, results, lambda result: is_usable(result) and result.quality.scale_is_plausible)
    ((largest, _),) = Counter(labels).most_common(1)
    at_odds = {labels[scan] for pair, one in results.items() if not one.quality.scale_is_plausible for scan in pair}
    return [scan for scan in range(count) if labels[scan] in at_odds - {largest}]
