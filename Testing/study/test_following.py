from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from mgrf_registration import Cancelled, InputError, follow_through_study, register_study
from mgrf_registration.api.study import study_of
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.nodules.corrections import Benign, Corrections
from mgrf_registration.study import registering
from mgrf_registration.study.routes import route_between
from mgrf_registration.study.tracking import StudyTracker


def volumes(history):
    return [entry.sighting.figures.volume_mm3 if entry.sighting.figures else 0 for entry in history.entries]


@pytest.fixture(scope="module")
def tracker(study):
    return StudyTracker.of(study.scans, study.results)


@pytest.fixture(scope="module")
def growing(tracker, visits):
    return tracker.follow(visits.nodules[0].lps[1], 1, "N1")


def test_scans_are_sorted_and_points_carried_both_ways(study, visits):
    assert (list(study.dates), study.order, study.problems) == (visits.dates, [2, 1, 0], {})
    for start, end in ((0, 2), (2, 0)):
        route = route_between(study.results, start, end, visits.points[start][0], 0)
        assert np.linalg.norm(route.forth(visits.points[start]) - visits.points[end], axis=1).mean() < 1.5


def test_a_click_in_the_middle_scan_shows_slow_growth(growing):
    assert np.divide(volumes(growing), volumes(growing)[0]) == pytest.approx([1, 1.2, 1.44], rel=0.08)
    assert growing.trend.change == "growth"
    assert growing.trend.doubling_days == pytest.approx(180 * np.log(2) / np.log(1.2), rel=0.25)


@pytest.mark.parametrize(
    ("nodule", "clicked", "status", "change"),
    [(1, 2, "matched", "no measurable change"), (2, 0, "new", "growth"), (3, 0, "resolved", None)],
)
def test_one_click_follows_a_nodule_also_where_it_is_absent(study, visits, nodule, clicked, status, change):
    truth = visits.nodules[nodule]
    (record,) = follow_through_study(study, truth.lps[clicked], marked_on=visits.dates[clicked]).records()
    assert (record["status"], record["change"]) == (status, change)
    assert [mm3 or 0 for mm3 in record["volumes_mm3"]] == pytest.approx(truth.mm3, rel=0.3)
    assert np.linalg.norm(np.subtract([scan["lps"] for scan in record["scans"]], truth.lps), axis=1).max() < 3


def test_the_readers_word_outlasts_a_new_search_but_not_a_move_to_another_nodule(tracker, growing, visits):
    benign = replace(growing, corrections=Corrections(benign=Benign.WORK_UP))
    erased = tracker.outlined(benign, 2, None)
    assert (erased.status, volumes(erased)[:2]) == ("resolved", volumes(growing)[:2])
    again = tracker.sought_again(erased)
    assert (again.status, again.seen, again.corrections) == ("resolved", [0, 1], benign.corrections)
    moved = tracker.moved(benign, 1, visits.nodules[1].lps[1])
    assert (moved.trend.change, bool(moved.corrections)) == ("no measurable change", False)


def test_a_failed_scan_spoils_only_its_own_column(study, visits):
    intruder = Scan(
        visits.scans[1].with_array(visits.scans[1].array[::-1]), ScanInfo(scan_date=visits.dates[0] + timedelta(9))
    )
    good = study.results[0, 1]
    failed = replace(good, quality=replace(good.quality, verdict="failed"))
    spoilt = study_of([study.scans[0], intruder, study.scans[1]], {(0, 1): failed, (1, 2): failed, (0, 2): good})
    assert (spoilt.verdict, list(spoilt.problems)) == ("failed", [1])
    (history,) = follow_through_study(spoilt, visits.nodules[1].lps[0]).nodules
    assert (history.seen, history.entries[1].sighting.gap) == ([0, 2], "failed")
    assert history.trend.change == "no measurable change"


def test_each_scan_is_prepared_once_and_one_without_lungs_is_passed_over(study, visits, monkeypatch):
    names = []

    def prepare(scan, mask, name):
        names.append(name)
        return real_prepare(scan, mask, name)

    real_prepare = registering.prepare_scan
    monkeypatch.setattr(registering, "prepare_scan", prepare)
    monkeypatch.setattr(registering, "register_scans", lambda *scans, **options: study.results[0, 1])
    blank = visits.scans[0].with_array(np.full_like(visits.scans[0].array, 40))
    found = register_study([*visits.scans, blank], dates=[*visits.dates, "2024-02-01"])
    assert sorted(names) == list(map(str, found.dates))
    assert (list(found.results), list(found.problems)) == ([(0, 2), (2, 3)], [1])
    with pytest.raises(InputError, match="No lungs were found in the 2024-02-01 scan"):
        found.pair(0, 1)


def test_earlier_results_are_reused_and_other_settings_are_not(study, visits):
    again = register_study(visits.scans, dates=visits.dates, earlier=study, cancelled=lambda: True)
    assert again.results[1, 2].transform is study.results[1, 2].transform
    known = {(2, 1): study.results[0, 1], (1, 0): study.results[1, 2]}
    again = register_study(visits.scans[::-1], dates=visits.dates[::-1], known=known)
    assert again.results[1, 2].transform is study.results[1, 2].transform
    with pytest.raises(Cancelled):
        register_study(visits.scans, dates=visits.dates, earlier=study, stage="affine", cancelled=lambda: True)
