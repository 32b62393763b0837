"""Faults that leave the aerated lung well aligned, judged under the simulated phantom's own result."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.hardships import denser, lung_part, misscaled
from benchmarks.spoiling import with_bump
from mgrf_registration.chest.prepared import prepare_chest
from mgrf_registration.quality.verdict import judge


@pytest.fixture(scope="module")
def chests(phantom):
    return prepare_chest(phantom.baseline, None, "baseline"), prepare_chest(phantom.followup, None, "follow-up")


def scaled(transform, factors):
    return replace(transform, matrix=factors[:, None] * transform.matrix, offset=factors * transform.offset)


def test_a_sound_pair_is_judged_whole_and_to_scale(phantom_result):
    quality = phantom_result.quality
    assert (quality.verdict, quality.scale_is_plausible) == ("good", True)
    assert quality.signals["judged_share"] > 0.98
    assert quality.signals["judged_litres"] == pytest.approx(phantom_result.lung_litres[0], rel=0.03)


@pytest.mark.parametrize(
    ("factors", "cause"),
    [([1, 1, 1.5], "slice spacing"), ([1, 1, 0.7], "slice spacing"), ([1.2, 1.2, 1], "pixel size")],
)
def test_a_wrong_voxel_size_is_named(phantom, phantom_result, chests, factors, cause):
    followup = prepare_chest(misscaled(phantom.followup, np.array(factors)), None, "follow-up")
    quality = judge(chests[0], followup, scaled(phantom_result.transform, np.array(factors)), True)
    assert (quality.verdict, quality.scale_is_plausible) == ("check", False)
    assert cause in quality.reasons[0]


def test_without_ct_numbers_the_lungs_stand_in_for_the_chest_wall(phantom, phantom_result, chests):
    factors = np.array([1, 1, 2])
    followup = replace(prepare_chest(misscaled(phantom.followup, factors), None, "follow-up"), body=None)
    assert not judge(chests[0], followup, scaled(phantom_result.transform, factors), True).scale_is_plausible
    assert judge(chests[0], replace(chests[1], body=None), phantom_result.transform, True).scale_is_plausible


def test_a_lung_that_is_solid_in_both_scans_is_not_passed_over(phantom, phantom_result, chests):
    solid = [
        prepare_chest(denser(scan, lung_part(chest.lungs, "one lung"), 1), None, "scan")
        for scan, chest in zip((phantom.baseline, phantom.followup), chests, strict=True)
    ]
    quality = judge(*solid, phantom_result.transform, True)
    assert quality.verdict == "check"
    assert any("one side of the chest" in reason for reason in quality.reasons)


@pytest.mark.parametrize("place", [5, 40, 75])
def test_a_spot_of_sigma_10_mm_is_caught_and_shown(phantom, phantom_result, chests, place):
    centre = phantom.baseline_points[place]
    quality = judge(*chests, with_bump(phantom_result.transform, centre, 10 * np.eye(3)[place % 3], 10), True)
    assert quality.verdict == "check"
    assert quality.confidence_at(centre) < 0.5
