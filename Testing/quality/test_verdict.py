from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from benchmarks.spoiling import with_bump
from mgrf_registration import register
from mgrf_registration.chest.prepared import prepare_chest
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.resample import resample, sample
from mgrf_registration.pair.maps import MAPS, ReviewMaps
from mgrf_registration.phantom import make_phantom_pair
from mgrf_registration.phantom.lesions import add_nodule
from mgrf_registration.quality.identity import with_header_checks
from mgrf_registration.quality.verdict import judge


@pytest.fixture(scope="module")
def chests(phantom):
    return prepare_chest(phantom.baseline, None, "baseline"), prepare_chest(phantom.followup, None, "follow-up")


@pytest.mark.parametrize("place", range(0, 100, 17))
def test_a_region_10_mm_off_is_never_good_and_the_map_shows_it(phantom, phantom_result, chests, place):
    centre = phantom.baseline_points[place]
    spoilt = with_bump(phantom_result.transform, centre, 10 * np.eye(3)[place % 3], 15)
    quality = judge(*chests, spoilt, True)
    assert quality.verdict == "check"
    assert "do not line up" in quality.reasons[0]
    far = np.linalg.norm(phantom.baseline_points - centre, axis=1) > 55
    assert quality.confidence_at(centre) < 0.5 < quality.confidence_at(phantom.baseline_points[far]).min()


def test_a_fold_is_named(phantom, phantom_result, chests):
    folded = with_bump(phantom_result.transform, phantom.baseline_points[0], np.array([0, 0, 25.0]), 10)
    assert any("folds" in reason for reason in judge(*chests, folded, True).reasons)


@pytest.mark.parametrize("settings", [{}, {"stage": "affine"}, {"metric": "apw-mi"}])
def test_two_different_people_fail(phantom, settings):
    result = register(phantom.baseline, make_phantom_pair(spacing_mm=3.0, seed=1).followup, **settings)
    assert result.verdict == "failed"
    assert "different people" in result.reasons[0]


def test_headers_that_disagree_give_check_without_quoting_an_id(phantom_result):
    first = ScanInfo(patient_id="A123", scan_date=date(2020, 3, 1))
    assert with_header_checks(phantom_result.quality, first, first).verdict == "good"
    for second, cause in (
        (ScanInfo(patient_id="B456"), "different patient IDs"),
        (ScanInfo(scan_date=date(2020, 2, 1)), "29 day(s) before"),
    ):
        quality = with_header_checks(phantom_result.quality, first, second)
        assert quality.verdict == "check"
        assert cause in quality.reasons[0]
        assert "A123" not in str(quality.reasons)


def around(volume, centre, radius_mm):
    return np.nanmean(volume.array[np.linalg.norm(volume.grid.points() - centre, axis=-1) < radius_mm])


def test_the_agreement_map_shows_a_planted_misalignment(phantom, phantom_result):
    centre, scans = phantom.baseline_points[3], (phantom.baseline, phantom.followup)
    spoilt = with_bump(phantom_result.transform, centre, np.array([7.0, 0, 7]), 20)
    sound, off = (ReviewMaps(phantom_result, *scans).compute("agreement", each) for each in (None, spoilt))
    assert around(off, centre, 15) < 0.45 < 0.75 < around(sound, centre, 15)
    far = np.linalg.norm(sound.grid.points() - centre, axis=-1) > 70
    assert np.nanmean(off.array[far]) == pytest.approx(np.nanmean(sound.array[far]), rel=0.03)


def test_the_agreement_map_shows_planted_new_nodules(phantom, phantom_result):
    lungs = phantom_result.baseline_lungs
    clear = erode(lungs.array, 3) & erode(resample(phantom.baseline, lungs.grid).array < -300, 1)
    centres = lungs.grid.to_lps(np.random.default_rng(0).choice(np.argwhere(clear), 12))
    followup = phantom.followup.with_array(phantom.followup.array.copy())
    for centre in centres:
        add_nodule(followup, phantom.baseline_to_followup(centre), 520)
    agreement = ReviewMaps(phantom_result, phantom.baseline, followup).compute("agreement")
    assert sample(agreement, centres).max() < 0.4 < np.nanpercentile(agreement.array, 2)


def test_every_map_covers_the_lungs_and_the_jacobian_is_the_true_volume_change(phantom, phantom_result, chests):
    source = ReviewMaps(phantom_result, phantom.baseline, phantom.followup)
    maps = {name: source.compute(name) for name in MAPS}
    for volume in maps.values():
        millilitres = np.isfinite(volume.array).sum() * volume.grid.voxel_mm3 / 1000
        assert millilitres == pytest.approx(chests[0].lung_ml, rel=0.03)
    points, motion = phantom.baseline_points, phantom.baseline_to_followup
    truth = np.linalg.det(np.stack([motion(points + step / 2) - motion(points - step / 2) for step in np.eye(3)], -1))
    assert np.nanmean(np.abs(sample(maps["jacobian"], points) - truth)) < 0.03


def test_no_map_is_blank_inside_a_mass_on_the_pleura(phantom, phantom_result, chests):
    lungs, centre = chests[0].lungs, chests[0].lung_centre
    centre[0] = lungs.nonzero_corners()[:, 0].min() + 18
    mass = np.linalg.norm(phantom.baseline.grid.points() - centre, axis=-1) < 22
    scan = phantom.baseline.with_array(np.where(mass, np.int16(30), phantom.baseline.array))
    result = replace(phantom_result, baseline_lungs=prepare_chest(scan, None, "baseline").lungs)
    assert sample(result.baseline_lungs, centre) == 0
    maps = ReviewMaps(result, scan, phantom.followup)
    assert sample(maps.compute("baseline-energy"), centre) > 2
    assert sample(maps.compute("agreement"), centre) < 0.1
