"""Every row and boundary of the Lung-RADS v2022 table, and what is said where it has none."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mgrf_registration import InputError, Notice
from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.nodules.corrections import Corrections
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.lung_rads import (
    CategorySource,
    lung_rads_at_baseline,
    lung_rads_of,
    lung_rads_of_scan,
    lung_rads_over_time,
)
from mgrf_registration.nodules.lung_rads.rows import Row
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting
from mgrf_registration.nodules.table import record_of
from mgrf_registration.store.nodule_fields import nodule_from_dict, nodule_to_dict
from mgrf_registration.study.history import Entry, History


def ball(mm, core_mm, texture, **more):
    figures = Figures(np.pi / 6 * mm**3, mm, mm, -300.0, texture, 1.0, False, np.pi / 6 * core_mm**3, core_mm)
    return replace(figures, **more)


def solid(mm, **more):
    return ball(mm, mm, Texture.SOLID, **more)


def part(mm, core_mm, **more):
    return ball(mm, core_mm, Texture.PART_SOLID, **more)


def glass(mm, **more):
    return ball(mm, 0, Texture.GROUND_GLASS, **more)


def seen(what):
    return Sighting(np.zeros(3), gap=what) if isinstance(what, Gap) else Sighting(np.zeros(3), figures=what)


def pair(earlier, later, **more):
    return Nodule("N", seen(earlier), seen(later), **more)


def over_time(sightings, days):
    return lung_rads_over_time(lambda i, j: pair(sightings[i], sightings[j]), days)


BASELINE = [
    (solid(5.94), "2", Row.SOLID_UNDER_6),
    (solid(5.96), "3", Row.SOLID_FROM_6),
    (solid(7.9), "3", Row.SOLID_FROM_6),
    (solid(8), "4A", Row.SOLID_FROM_8),
    (solid(14.9), "4A", Row.SOLID_FROM_8),
    (solid(15), "4B", Row.SOLID_FROM_15),
    (part(5.9, 4), "2", Row.PART_SOLID_UNDER_6),
    (part(6, 3), "3", Row.SOLID_PART_UNDER_6),
    (part(20, 5.9), "3", Row.SOLID_PART_UNDER_6),
    (part(20, 6), "4A", Row.SOLID_PART_FROM_6),
    (part(20, 7.9), "4A", Row.SOLID_PART_FROM_6),
    (part(20, 8), "4B", Row.SOLID_PART_FROM_8),
    (glass(29.9), "2", Row.GLASS_UNDER_30),
    (glass(30), "3", Row.GLASS_FROM_30),
]
BY_THE_TABLE = [
    (Gap.ABSENT, solid(3.9), "2", Row.NEW_SOLID_UNDER_4),
    (Gap.ABSENT, solid(4), "3", Row.NEW_SOLID_FROM_4),
    (Gap.ERASED, solid(5.9), "3", Row.NEW_SOLID_FROM_4),
    (Gap.ABSENT, solid(6), "4A", Row.NEW_SOLID_FROM_6),
    (Gap.ABSENT, solid(7.9), "4A", Row.NEW_SOLID_FROM_6),
    (Gap.ABSENT, solid(8), "4B", Row.NEW_SOLID_FROM_8),
    (Gap.ABSENT, part(6, 3.9), "4A", Row.GROWING_PART_UNDER_4),
    (Gap.ABSENT, part(6, 4), "4B", Row.GROWING_PART_FROM_4),
    (Gap.ABSENT, glass(29.9), "2", Row.GLASS_UNDER_30),
    (Gap.ABSENT, glass(30), "3", Row.GLASS_FROM_30),
    (solid(2.9), solid(4.5), "4A", Row.GROWING_SOLID_UNDER_8),
    (solid(6.3), solid(7.9), "4A", Row.GROWING_SOLID_UNDER_8),
    (solid(6.4), solid(8), "4B", Row.GROWING_SOLID_FROM_8),
    (part(12, 2.3), part(12, 3.9), "4A", Row.GROWING_PART_UNDER_4),
    (part(12, 2.4), part(12, 4), "4B", Row.GROWING_PART_FROM_4),
    (glass(12), part(12, 3.9), "4A", Row.GROWING_PART_UNDER_4),
    (glass(12), part(12, 4), "4B", Row.GROWING_PART_FROM_4),
    (glass(10), glass(29.9), "2", Row.GLASS_UNDER_30),
    (solid(5), solid(5.1), "2", Row.SOLID_UNDER_6),
    (solid(20), Gap.ABSENT, "1", Row.NO_NODULE),
]
BY_OUR_READING = [
    (Gap.ABSENT, part(5.9, 4), 90, "3", Row.NEW_PART_SOLID_UNDER_6),
    (glass(20), glass(30), 365, "3", Row.GLASS_FROM_30),
    (glass(31), glass(32), 168, "2", Row.STABLE_GLASS_FROM_30),
    (glass(31), glass(35), 1100, "2", Row.STABLE_GLASS_FROM_30),
    (glass(31), glass(31), 167, "3", Row.GLASS_FROM_30),
    (solid(7), solid(7), 168, "2", Row.STABLE_3),
    (solid(7), solid(7), 167, "3", Row.SOLID_FROM_6),
    (solid(7), solid(7), None, "3", Row.SOLID_FROM_6),
    (solid(10), solid(10.2), 84, "3", Row.STABLE_4A),
    (solid(12), solid(9), 84, "3", Row.STABLE_4A),
    (solid(10), solid(10), 83, "4A", Row.SOLID_FROM_8),
    (solid(15), solid(14.9), 900, "4B", Row.SOLID_FROM_15),
    (solid(16), solid(5), 30, "2", Row.SOLID_UNDER_6),
    (solid(5.9), solid(6), 365, "3", Row.SOLID_FROM_6),
    (solid(7.9), solid(8), 365, "4A", Row.SOLID_FROM_8),
    (solid(5), solid(7), None, "4A", Row.GROWING_SOLID_UNDER_8),
    (solid(4), solid(7.1), 732, "4A", Row.GROWING_SOLID_UNDER_8),
]
BENIGN = [
    ("calcium-or-fat", 20, "1", Row.CALCIUM_OR_FAT),
    ("work-up", 20, "2", Row.PROVED_BENIGN),
    ("juxtapleural", 9.9, "2", Row.JUXTAPLEURAL),
    ("juxtapleural", 10, "4B", Row.NEW_SOLID_FROM_8),
]


@pytest.mark.parametrize(("figures", "text", "row"), BASELINE)
def test_at_baseline(figures, text, row):
    for found in (lung_rads_at_baseline(seen(figures)), lung_rads_of(pair(Gap.NOT_SOUGHT, figures), 90)):
        assert (found.text, found.row, found.source) == (text, row, CategorySource.TABLE)


@pytest.mark.parametrize(("earlier", "later", "text", "row"), BY_THE_TABLE)
def test_new_and_growing_within_12_months_whichever_scan_is_the_baseline(earlier, later, text, row):
    for found in (lung_rads_of(pair(earlier, later), 366), lung_rads_of(pair(later, earlier), -366)):
        assert (found.text, found.row, found.source) == (text, row, CategorySource.TABLE)


@pytest.mark.parametrize(("earlier", "later", "days", "text", "row"), BY_OUR_READING)
def test_what_the_table_leaves_open_is_labelled_as_ours(earlier, later, days, text, row):
    found = lung_rads_of(pair(earlier, later), days)
    assert (found.text, found.row, found.source) == (text, row, CategorySource.OURS)
    assert "not the guideline's" in found.explanation[1]


@pytest.mark.parametrize(
    ("earlier", "later", "days", "text"),
    [
        (solid(2.9), solid(4.4), 90, "2, could be 4A"),  # exactly 1.5 mm, though not in floating point
        (solid(10), solid(11.5), 365, "4A, could be 4B"),
        (solid(4), solid(7), 732, "3, could be 4B"),  # slow, on two scans only
        (solid(10), solid(11.6, volume_mm3=540), 200, "4A, could be 4B"),  # within the uncertainty
        (solid(6.5, slice_mm=5), solid(7.1, slice_mm=5), 365, "3"),  # +30 %, too uncertain to be stable
        (part(10, 3), part(14, 3), 365, "3, could be 4A"),
        (glass(10), part(10, 2.5), 365, "3, could be 4A"),
        (part(12, 3, solid_mm=None), part(12, 3, solid_mm=None), 365, "3, could be 4B"),
        (Gap.DOUBTFUL, solid(5), 90, "2, could be 4A"),
        (Gap.FAILED, solid(9), 90, "4A, could be 4B"),
        (Gap.UNSCANNED, solid(20), 90, "4B"),
        (solid(5), Gap.UNCLEAR, 90, "not assigned, could be 4A"),
        (solid(20), Gap.FAILED, 90, "not assigned, could be 4B"),
        (glass(10), Gap.UNSCANNED, 90, "not assigned"),
        (Gap.NOTHING, Gap.NOT_SOUGHT, 90, "not assigned"),
        (solid(5), solid(5, cut_off=True), 365, "2, could be 4B"),
        (solid(5, cut_off=True), solid(7), 365, "3, could be 4A"),
        (Gap.ABSENT, solid(3, cut_off=True), 365, "2, could be 4B"),
    ],
)
def test_a_doubt_is_never_passed_off_as_stable_or_as_growth(earlier, later, days, text):
    found = lung_rads_of(pair(earlier, later), days)
    assert (found.text, found.is_negative) == (text, False)
    assert found.is_settled or found.doubts


@pytest.mark.parametrize("doubt", [{"confidence": 0.2}, {"apart_mm": 9}])
def test_a_doubtful_match_is_not_stepped_down(doubt):
    assert lung_rads_of(pair(solid(7), solid(7), **doubt), 365).text == "3"


def test_a_wrong_voxel_size_gives_no_category():
    assert lung_rads_of(pair(solid(7), solid(5), scale_is_plausible=False), 365).category is None


SIZES = st.floats(3, 35)
ANY = st.one_of(SIZES.map(solid), SIZES.map(glass), st.builds(lambda d, s: part(d, d * s), SIZES, st.floats(0.2, 0.9)))


@settings(max_examples=200)
@given(ANY, ANY, st.one_of(st.none(), st.integers(0, 2000)))
def test_a_solid_nodule_or_part_that_grew_is_never_a_plain_negative(earlier, later, days):
    found, growth = lung_rads_of(pair(earlier, later), days), pair(earlier, later).growth(days)
    assert found.category is found.row.category
    if growth.change == "growth" and later.texture is not Texture.GROUND_GLASS:
        assert found.is_suspicious


@pytest.mark.parametrize(
    ("sightings", "days", "text", "row"),
    [
        ([solid(5), solid(5.8), solid(6.6)], [0, 365, 730], "4B", Row.SLOW_GROWTH),
        ([part(9, 3), part(9, 4), part(9, 5)], [0, 365, 730], "4B", Row.SLOW_GROWTH),
        ([solid(5), solid(5.8), solid(6.6), solid(6.6)], [0, 365, 730, 1100], "4B", Row.SLOW_GROWTH),
        ([solid(4), solid(4.7), solid(5.5)], [0, 365, 730], "2, could be 4A", Row.SOLID_UNDER_6),
        ([solid(6), solid(6.2), solid(6.4), solid(6.6)], [0, 200, 400, 600], "2, could be 4A", Row.STABLE_3),
        ([glass(10), glass(11), glass(12)], [0, 365, 730], "2", Row.GLASS_UNDER_30),
        ([solid(5), solid(6), solid(7)], [0, 90, 180], "4A", Row.GROWING_SOLID_UNDER_8),
        ([solid(5), solid(7), solid(7)], [0, 90, 180], "3", Row.STABLE_4A),
        ([Gap.ABSENT, solid(7), solid(7)], [0, 365, 565], "3", Row.STABLE_4A),
        ([Gap.ABSENT, solid(9), solid(9)], [0, 365, 565], "4B", Row.NEW_SOLID_FROM_8),
        ([solid(9), solid(9), solid(9), solid(9)], [0, 90, 270, 640], "2", Row.STABLE_3),
        ([solid(7), solid(7), solid(7)], [0, 90, 180], "2", Row.STABLE_3),
        ([solid(5), Gap.UNSCANNED, solid(7)], [0, 90, 180], "4A", Row.GROWING_SOLID_UNDER_8),
        ([solid(5), solid(7), Gap.FAILED], [0, 90, 180], "not assigned, could be 4A", None),
        ([solid(9), Gap.ABSENT, Gap.ABSENT], [0, 90, 180], "1", Row.NO_NODULE),
        ([Gap.UNSCANNED, Gap.ABSENT, solid(6)], [0, 90, 180], "4A", Row.NEW_SOLID_FROM_6),
    ],
)
def test_over_several_scans(sightings, days, text, row):
    found = over_time(sightings, days)
    assert (found.text, found.row) == (text, row)


def test_every_row_is_tested():
    tested = {case[-1] for case in (*BASELINE, *BY_THE_TABLE, *BY_OUR_READING, *BENIGN)}
    assert tested | {Row.SLOW_GROWTH} == set(Row)


def test_the_scan_takes_its_most_suspicious_nodule_and_is_not_negative_while_one_is_open():
    small, middling, large = (lung_rads_at_baseline(seen(solid(mm))) for mm in (4, 7, 20))
    lost, unsure = lung_rads_of(pair(glass(9), Gap.UNCLEAR), 90), lung_rads_of(pair(Gap.DOUBTFUL, solid(5)), 90)
    assert lung_rads_of_scan([small, large, middling, lost, unsure]) == large
    assert lung_rads_of_scan([middling, unsure]).text == "3, could be 4A"
    assert lung_rads_of_scan([small, lost]).text == lung_rads_of_scan([]).text == "not assigned"
    assert lung_rads_of_scan([small], proposed=[large]).text == "2, could be 4B"


def corrected(nodule, **corrections):
    return FollowedNodules([nodule], 90).corrected("N", **corrections).nodules[0]


@pytest.mark.parametrize(("why", "mm", "text", "row"), BENIGN)
def test_marked_benign(why, mm, text, row):
    found = lung_rads_of(corrected(pair(Gap.ABSENT, solid(mm)), benign=why), 90)
    assert (found.text, found.row, found.source) == (text, row, CategorySource.READER)


def test_a_juxtapleural_nodule_that_grows_is_not_benign():
    assert lung_rads_of(corrected(pair(solid(5), solid(8)), benign="juxtapleural"), 90).text == "4B"


@pytest.mark.parametrize(
    ("earlier", "later", "texture", "text"),
    [
        (part(10, 3), part(13, 3), "solid", "4B"),
        (solid(10), solid(13), "Ground glass", "2"),
        (glass(10), glass(10), "part-solid", "3, could be 4B"),
        (glass(10), solid(10), "part-solid", "4A, could be 4B"),
    ],
)
def test_a_corrected_texture_decides_the_row_and_the_record(earlier, later, texture, text):
    nodule = corrected(pair(earlier, later), texture=texture)
    assert lung_rads_of(nodule, 90).text == text
    assert record_of(nodule, 90)["followup_texture"] == record_of(nodule, 90)["reader_texture"]


def test_an_override_says_what_it_replaced_and_is_stored_and_taken_back():
    nodule = nodule_from_dict(nodule_to_dict(corrected(pair(solid(5), solid(9)), category="4x")))
    record = record_of(nodule, 90)
    assert (record["lung_rads_category"], record["lung_rads_source"]) == ("4X", "reader")
    assert "Size and growth give: 4B" in record["lung_rads_basis"]
    assert corrected(nodule, category=None).corrections == Corrections()


@pytest.mark.parametrize(
    ("label", "corrections", "message"),
    [
        ("X", {}, "no nodule 'X'"),
        ("N", {}, "2 nodules are labelled"),
        (0, {"category": "5"}, "0, 1, 2, 3, 4A"),
        (0, {"colour": "red"}, "no correction"),
    ],
)
def test_a_correction_that_is_not_clear_is_refused(label, corrections, message):
    with pytest.raises(InputError, match=message):
        FollowedNodules([pair(solid(5), solid(5))] * 2, 90).corrected(label, **corrections)


def test_what_could_hide_growth_lapses_when_a_later_scan_joins():
    entries = [Entry(date(2020 + year, 1, 1), seen(solid(mm)), ScanInfo()) for year, mm in enumerate((5, 5, 9))]
    judged = History("N", tuple(entries[:2]), Corrections().changed(category="2", texture="ground-glass"))
    assert History("N", tuple(entries[:2])).inheriting(judged).corrections == judged.corrections
    with pytest.warns(Notice, match="Judge it again"):
        assert History("N", tuple(entries)).inheriting(judged).lung_rads.text == "4B"
