"""Lungs that differ between the scans, on the simulated phantom."""

import numpy as np
import pytest

from benchmarks.hardships import denser, lung_part, noisier
from mgrf_registration import register
from mgrf_registration.geometry.resample import sample
from references import errors_mm


def filled(scan, where, hu):
    noise = np.random.default_rng(0).normal(0, 15, scan.grid.shape)
    return scan.with_array(np.where(where, hu + noise, scan.array).astype(np.int16))


@pytest.mark.parametrize("scan", ["baseline", "followup"])
@pytest.mark.parametrize("disease", ["one lung", "effusion", "mass"])
def test_what_is_lung_in_both_scans_is_aligned(phantom, phantom_result, scan, disease):
    volume, landmarks = getattr(phantom, scan), getattr(phantom, f"{scan}_points")
    places, centre = volume.grid.points(), landmarks.mean(axis=0)
    lungs = sample(getattr(phantom_result, f"{scan}_lungs"), places) > 0.01

    def depth_mm(points):
        left, back, _ = np.moveaxis(points - centre, -1, 0)
        if disease == "one lung":
            return left
        if disease == "effusion":
            return np.minimum(back - 25, -left)
        return 40 - np.linalg.norm(points - centre - np.array([-70, 0, 0]), axis=-1)

    scans = {"baseline": phantom.baseline, "followup": phantom.followup}
    result = register(**{**scans, scan: filled(volume, lungs & (depth_mm(places) > 0), 20)})
    errors = errors_mm(result.transform, phantom.baseline_points, phantom.followup_points)
    assert errors[depth_mm(landmarks) < -10].mean() < 0.6
    assert result.verdict == "check"
    assert f"not aerated lung in the {scan.replace('followup', 'follow-up')} scan" in result.reasons[0]
    assert result.quality.signals["judged_share"] < (0.65 if disease == "one lung" else 0.98)


def test_a_lung_full_of_ground_glass_is_aligned_and_judged(phantom, phantom_result):
    part = lung_part(phantom_result.followup_lungs, "one lung")
    result = register(phantom.baseline, denser(phantom.followup, part, 0.65))
    errors = errors_mm(result.transform, phantom.baseline_points, phantom.followup_points)
    assert errors[sample(part, phantom.followup_points) > 0.5].mean() < 0.6
    assert result.quality.signals["judged_share"] > 0.95


def test_heavy_noise_is_not_taken_for_another_person(phantom):
    result = register(noisier(phantom.baseline, 150, 0), noisier(phantom.followup, 150, 1))
    assert errors_mm(result.transform, phantom.baseline_points, phantom.followup_points).mean() < 1.5
    assert result.verdict == "check"
    assert "noise" in result.reasons[0]


@pytest.mark.parametrize("padding", [-1024, -3024])
def test_a_cardiac_field_of_view_that_cuts_both_lungs_is_aligned(phantom, padding):
    def radius_mm(points):
        return np.linalg.norm((points - phantom.followup_points.mean(axis=0))[..., :2], axis=-1)

    values = np.where(radius_mm(phantom.followup.grid.points()) < 85, phantom.followup.array, np.int16(padding))
    result = register(phantom.baseline, phantom.followup.with_array(values))
    errors = errors_mm(result.transform, phantom.baseline_points, phantom.followup_points)
    assert errors[radius_mm(phantom.followup_points) < 75].mean() < 0.6
    assert any("covers only" in reason for reason in result.reasons)
    is_scanned = sample(result.followup_scanned, phantom.followup_points, fill=0) > 0.5
    assert is_scanned[radius_mm(phantom.followup_points) < 75].all()
    assert not is_scanned[radius_mm(phantom.followup_points) > 90].any()


def test_gas_below_the_diaphragm_is_not_lung(phantom, phantom_result):
    lungs = phantom_result.baseline_lungs
    corners = lungs.nonzero_corners()
    centre = np.array([corners[:, 0].mean() + 55, corners[:, 1].mean() - 10, corners[:, 2].min() - 5])
    distance = np.linalg.norm(phantom.baseline.grid.points() - centre, axis=-1)
    result = register(filled(phantom.baseline, distance < 35, -1000), phantom.followup)
    assert sample(result.baseline_lungs, centre) == 0
    assert errors_mm(result.transform, phantom.baseline_points, phantom.followup_points).mean() < 0.5
