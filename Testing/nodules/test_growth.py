import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting
from mgrf_registration.nodules.table import change_texts, record_of


def ball_mm3(diameter):
    return np.pi / 6 * diameter**3


def solid(volume=500.0, mean=None, slice_mm=1.0, cut_off=False):
    mean = mean or np.cbrt(6 * volume / np.pi)
    return Figures(volume, mean, mean, -50.0, Texture.SOLID, slice_mm, cut_off, volume, mean)


def subsolid(whole_mm, core_mm):
    texture = Texture.PART_SOLID if core_mm else Texture.GROUND_GLASS
    return Figures(ball_mm3(whole_mm), whole_mm, whole_mm, -550.0, texture, 1.0, False, ball_mm3(core_mm), core_mm)


def nodule(baseline, followup):
    return Nodule(
        "N", *(Sighting(np.zeros(3), None, one, gap=None if one else Gap.ABSENT) for one in (baseline, followup))
    )


def record(baseline, followup, days=90):
    return record_of(nodule(baseline, followup), days)


def test_the_doubling_time_is_the_published_formula():
    assert record(solid(1000), solid(1250))["doubling_days"] == pytest.approx(279.6, abs=0.05)


@pytest.mark.parametrize(
    ("before", "after", "days", "flag", "change"),
    [
        (1000, 1100, 90, "no growth", "no measurable change"),
        (1000, 1244, 90, "no growth", "growth"),
        (1000, 1246, 90, "growth, doubling under 400 days", "growth"),
        (1000, 2000, 399, "growth, doubling under 400 days", "growth"),
        (1000, 2000, 400, "growth, doubling in 400 to 600 days", "growth"),
        (1000, 2000, 600, "growth, doubling in 400 to 600 days", "growth"),
        (1000, 2000, 601, "growth, doubling over 600 days", "growth"),
        (1000, 2000, None, "growth", "growth"),
        (1000, 500, 90, "no growth", "smaller"),
        (79.4, 160, 90, "not applicable: under 80 mm³", "growth"),
        (79.6, 160, 90, "growth, doubling under 400 days", "growth"),
    ],
)
def test_bts_and_our_own_rule(before, after, days, flag, change):
    found = record(solid(before), solid(after), days)
    assert (found["bts"], found["change"]) == (flag, change)


@pytest.mark.parametrize(
    ("before", "after", "days", "flag"),
    [
        (2.9, 4.4, 90, "no growth"),  # in floating point, 4.4 - 2.9 > 1.5
        (6.0, 7.54, 90, "no growth"),
        (6.0, 7.56, 366, "growth"),
        (6.0, 9.0, 367, "over 1.5 mm, but in more than 12 months"),
        (6.0, 9.0, None, "over 1.5 mm, interval unknown"),
        (9.0, 6.0, 90, "no growth"),
    ],
)
def test_lung_rads(before, after, days, flag):
    assert record(solid(ball_mm3(before), before), solid(ball_mm3(after), after), days)["lung_rads"] == flag


@pytest.mark.parametrize(
    ("before", "after", "flag", "change"),
    [
        ((16, 5), (16, 8), "growth of the solid part", "growth"),
        ((16, 5), (13, 8), "growth of the solid part", "growth"),
        ((16, 0), (16, 4), "growth: a new solid part", "growth"),
        ((16, 5), (16.3, 5.4), "no growth", "no measurable change"),
        ((12, 0), (15, 0), "growth", "growth"),
    ],
)
def test_a_new_or_growing_solid_part_is_growth_and_bts_has_no_volume_rule_for_it(before, after, flag, change):
    found = record(subsolid(*before), subsolid(*after))
    assert (found["lung_rads"], found["change"], found["bts"]) == (flag, change, "not applicable: subsolid")


def test_a_change_within_the_uncertainty_is_never_growth():
    found = record(solid(100, slice_mm=5), solid(130, slice_mm=5))
    assert found["uncertainty_percent"] > 30
    assert (found["change"], found["bts"], found["doubling_days"]) == ("no measurable change",) * 2 + (None,)


@given(st.floats(80, 5000), st.floats(1.2, 1.3), st.floats(0.6, 5))
def test_a_figure_never_contradicts_the_flag_beside_it(volume, ratio, slice_mm):
    texts = change_texts(nodule(solid(volume, slice_mm=slice_mm), solid(volume * ratio, slice_mm=slice_mm)), 90)
    assert (int(texts["Volume change"][:-2]) < 25) == (texts["BTS 2015"] == "no growth")


def test_change_runs_from_the_earlier_scan_whichever_is_the_baseline():
    found = record(solid(2000), solid(1000), -90)
    assert (found["volume_change_percent"], found["doubling_days"]) == (100, 90)
    assert "dated before the baseline" in found["notes"][0]
    assert [record(solid(), None, days)["status"] for days in (90, -90)] == ["resolved", "new"]


def test_a_nodule_that_is_cut_off_gets_no_change():
    found = record(solid(cut_off=True), solid(1000))
    assert (found["volume_change_percent"], found["change"], found["bts"]) == (None, None, None)
    assert "cuts the nodule" in found["notes"][0]


def test_thick_and_unequal_slices_get_a_caution():
    assert not record(solid(), solid(slice_mm=1.25))["notes"]
    assert "Unequal" in record(solid(), solid(slice_mm=2.5))["notes"][0]
    assert "Thick" in record(solid(slice_mm=5), solid(slice_mm=5))["notes"][0]
