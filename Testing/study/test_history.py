import json
from datetime import date, timedelta

import numpy as np
import pytest

from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.nodule import Gap, Sighting
from mgrf_registration.report.study_curve import growth_curve
from mgrf_registration.store.study_fields import history_from_dict, history_to_dict
from mgrf_registration.study.history import Entry, History
from mgrf_registration.study.table import change_text, history_rows, record_of_history, status_text


def history(*volumes, days=None, slice_mm=2.5):
    """A solid nodule with a volume or a `Gap` on each scan."""
    entries = []
    for scan, mm3 in enumerate(volumes):
        if isinstance(mm3, Gap):
            sighting = Sighting(None, gap=mm3)
        else:
            mm = float(np.cbrt(6 * mm3 / np.pi))
            sighting = Sighting(np.zeros(3), figures=Figures(mm3, mm, mm, 0, Texture.SOLID, slice_mm, False, mm3, mm))
        entries.append(Entry(date(2024, 1, 1) + timedelta(days[scan] if days else 100 * scan), sighting, ScanInfo()))
    return History("N1", tuple(entries))


def test_a_fifth_more_at_each_visit_is_growth_though_no_step_is():
    record = record_of_history(history(100, 120, 144, 172.8))
    assert [scan["from_previous"]["change"] for scan in record["scans"][1:]] == ["no measurable change"] * 3
    assert [scan["from_first"]["volume_change_percent"] for scan in record["scans"][1:]] == [20, 44, 72.8]
    assert (record["change"], record["bts"]) == ("growth", "growth, doubling under 400 days")
    assert record["doubling_days"] == pytest.approx(100 * np.log(2) / np.log(1.2), abs=0.01)


def test_the_doubling_time_is_fitted_over_all_scans_at_their_own_dates():
    volumes, days = [100, 160, 170, 390], [0, 30, 400, 700]
    assert history(*volumes, days=days).trend.doubling_days == pytest.approx(
        1 / np.polyfit(days, np.log2(volumes), 1)[0]
    )


@pytest.mark.parametrize("count", [2, 3, 6, 12])
def test_more_scans_do_not_make_an_unchanged_nodule_grow(count):
    volumes = 500 * np.random.default_rng(count).uniform(0.93, 1.07, (200, count))
    assert {history(*row).trend.change for row in volumes.tolist()} == {"no measurable change"}


@pytest.mark.parametrize(
    ("volumes", "status", "change"),
    [
        ((500, 500, 500, 500, 650), "matched", "growth"),
        ((540, 480, 480, 480, 620), "matched", "growth"),
        ((500, 750, 750), "matched", "growth"),
        ((500, 440, 530), "matched", "no measurable change"),
        ((500, 430, 370), "matched", "smaller"),
        ((500, 1000, 500), "matched", "smaller"),
        ((500, 250, 290, 340, 400), "matched", "growth since 2024-04-10"),
        ((500, Gap.FAILED, 800), "matched", "growth"),
        ((500, 500, Gap.UNCLEAR), "matched", "no measurable change up to 2024-04-10"),
        ((Gap.ABSENT, 200, 400), "new by 2024-04-10", "growth"),
        ((Gap.UNSCANNED, Gap.FAILED, 400), "unmatched", "-"),
        ((200, 400, Gap.FAILED, Gap.ABSENT), "resolved by 2024-10-27", "-"),
        ((Gap.NOTHING, Gap.NOT_SOUGHT), "not found", "-"),
    ],
    ids=str,
)
def test_each_course_is_read_right_shown_and_stored(volumes, status, change):
    nodule = history(*volumes)
    assert (status_text(nodule), change_text(nodule)) == (status, change)
    assert {len(row) for row in history_rows(nodule)} == {len(volumes) + 1}
    if nodule.seen:
        assert growth_curve(nodule).count("<circle") == len(nodule.seen) + volumes.count(Gap.ABSENT)
    again = history_from_dict(json.loads(json.dumps(history_to_dict(nodule))))
    assert record_of_history(again) == record_of_history(nodule)


def test_a_late_spurt_is_not_hidden_by_the_fit():
    notes = record_of_history(history(500, 500, 500, 500, 1000))["notes"]
    assert "Growth has sped up: the last step alone doubles in 100 days." in notes
