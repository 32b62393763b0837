from itertools import combinations
from types import SimpleNamespace

import pytest

from mgrf_registration.study.links import cut_off_scans, misscaled_scans, next_pair


def result(verdict="good", judged_share=1.0, scale_is_plausible=True):
    quality = SimpleNamespace(signals={"judged_share": judged_share}, scale_is_plausible=scale_is_plausible)
    return SimpleNamespace(verdict=verdict, quality=quality)


def linked(count, odd=(), known=(), without=(), **oddness):
    """The results of a study in which each pair with a scan of `odd` turns out as `oddness` says."""
    results = {pair: result() for pair in known}
    while pair := next_pair(count, results, without):
        results[pair] = result(**oddness) if set(pair) & set(odd) else result()
    return results


def test_sound_scans_cost_one_registration_each():
    assert list(linked(6)) == [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]


def test_a_scan_between_two_others_is_registered_to_both_and_no_more():
    assert set(linked(4, known=[(0, 2), (2, 3)])) == {(0, 1), (1, 2), (0, 2), (2, 3)}


@pytest.mark.parametrize("bad", [bad for size in (1, 2, 3) for bad in combinations(range(6), size)], ids=str)
def test_failed_scans_cut_off_only_themselves(bad):
    results = linked(6, bad, verdict="failed")
    assert cut_off_scans(6, results) == list(bad)
    assert len(results) <= 5 + 3 * len(bad)


def test_the_work_stays_linear_when_everything_fails():
    results = linked(30, range(30), verdict="failed")
    assert len(results) < 4 * 30
    assert cut_off_scans(30, results) == list(range(30))


@pytest.mark.parametrize("oddness", [{"verdict": "check"}, {"judged_share": 0.4}], ids=str)
def test_a_doubtful_or_partial_scan_is_bridged(oddness):
    assert (1, 3) in linked(5, [2], **oddness)


def test_a_scan_without_lungs_is_never_registered():
    results = linked(4, without=[1])
    assert (list(results), cut_off_scans(4, results)) == ([(0, 2), (2, 3)], [1])


@pytest.mark.parametrize("odd", range(4))
def test_only_the_scan_with_the_wrong_voxel_size_is_not_compared(odd):
    assert misscaled_scans(4, linked(4, [odd], verdict="check", scale_is_plausible=False)) == [odd]
