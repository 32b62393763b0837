"""What hospitals bring, made from a real pair. "Same" is the clean pair's landmark error, within 0.2 mm."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mgrf_registration import register
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.pyramid import shrink
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from references import errors_mm


@pytest.fixture(scope="module")
def spread(shared_data):
    folder, names = shared_data / "spread", ("baseline", "followup", "baseline_mask", "followup_mask")
    pair = SimpleNamespace(**{name: read_scan(folder / f"{name}.mha").volume for name in names})
    pair.points, pair.partners = (np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1) for name in names[:2])
    pair.result = register(pair.baseline, pair.followup)
    pair.error = errors_mm(pair.result.transform, pair.points, pair.partners).mean()
    return pair


def assert_same(spread, result, partners=None):
    partners = spread.partners if partners is None else partners
    assert errors_mm(result.transform, spread.points, partners).mean() == pytest.approx(spread.error, abs=0.2)
    assert result.verdict == "good", result.reasons


def reordered(volume, order, flips):
    grid = Grid(tuple(volume.grid.shape[axis] for axis in order), volume.grid.origin, volume.grid.steps[order])
    return Volume(volume.array.transpose(order), grid).crop(tuple(slice(None, None, flip) for flip in flips))


def moved(volume, pose):
    return replace(volume, grid=Grid(volume.grid.shape, pose(volume.grid.origin), volume.grid.steps @ pose.matrix.T))


def padded(volume, widths, value):
    array = np.pad(volume.array, widths, constant_values=value)
    return Volume(array, Grid(array.shape, volume.grid.to_lps(-np.array(widths)[:, 0]), volume.grid.steps))


def test_the_clean_pair_is_accurate_and_good(spread):
    assert errors_mm(spread.result.affine, spread.points, spread.partners).mean() < 2.9
    assert spread.error < 1.5
    assert spread.result.verdict == "good"


def test_flipped_permuted_oblique_skewed_and_far_apart(spread):
    turn = Rotation.from_rotvec(np.radians(10) * np.array([0.6, 0, 0.8])).as_matrix()
    pose = Transform(turn + 1e-3 * np.eye(3, k=1), np.array([100.0, -200, 800]))
    baseline = reordered(spread.baseline, [2, 0, 1], [-1, 1, -1])
    followup = moved(reordered(spread.followup, [0, 1, 2], [-1, -1, -1]), pose)
    assert_same(spread, register(baseline, followup), pose(spread.partners))


def test_an_oblique_baseline_and_another_spacing_field_of_view_and_kernel(spread):
    turn, centre = Rotation.from_euler("x", 10, degrees=True).as_matrix(), spread.points.mean(axis=0)
    fine = padded(spread.baseline, [(3, 3), (15, 15), (0, 0)], 0).grid.with_spacing(np.array([1.6, 1.1, 1.1]))
    oblique = Grid(fine.shape, (fine.origin - centre) @ turn.T + centre, fine.steps @ turn.T)
    values = spread.followup.array.astype(np.float32)
    sharp = spread.followup.with_array(2 * values - ndimage.gaussian_filter(values, [0, 1, 1]))
    assert_same(spread, register(resample(spread.baseline, oblique, fill=-2000), sharp))


def test_padding_blank_slices_offsets_and_values_that_are_not_finite(spread):
    baseline = padded(spread.baseline, [(0, 0), (9, 9), (9, 9)], -3024)
    baseline = padded(baseline, [(7, 12), (0, 0), (0, 0)], 0)
    values = baseline.array + np.float64(1024)
    values[80] = 0
    values.ravel()[::997] = np.resize([np.nan, np.inf, -np.inf], values.ravel()[::997].size)
    followup = spread.followup.with_array(np.maximum(spread.followup.array + 1024, 0).astype(np.uint16))
    assert_same(spread, register(baseline.with_array(values), padded(followup, [(5, 5), (0, 0), (0, 0)], 0)))


def test_eight_bit_values_with_masks_on_other_grids(spread):
    baseline, followup = (
        scan.with_array(np.clip((scan.array + 1024) / 6, 0, 255).astype(np.uint8))
        for scan in (spread.baseline, spread.followup)
    )
    lobes = spread.baseline_mask.with_array(
        (spread.baseline_mask.array > 0) * (1 + np.arange(129) // 50)[:, None, None]
    )
    coarse = shrink(spread.followup_mask.with_array(spread.followup_mask.array > 0), 3)
    coarse = coarse.with_array(coarse.array > 0.5)
    masks = {
        "baseline_mask": reordered(lobes, [1, 2, 0], [1, -1, -1]),
        "followup_mask": coarse.crop(coarse.grid.box_around(coarse.nonzero_corners())),
    }
    assert_same(spread, register(baseline, followup, **masks))


@pytest.mark.parametrize("remap", [np.negative, lambda hu: np.abs(hu + 650)], ids=["inverted", "folded"])
def test_adaptive_parzen_mi_aligns_grey_values_that_do_not_correspond(spread, remap):
    followup = spread.followup.with_array(remap(spread.followup.array))
    masks = {"baseline_mask": spread.baseline_mask, "followup_mask": spread.followup_mask}
    result = register(spread.baseline, followup, metric="apw-mi", **masks)
    assert errors_mm(result.transform, spread.points, spread.partners).mean() < 1.8
    assert result.verdict != "failed"


@pytest.mark.parametrize(("cut", "slices"), [("followup", slice(65, None)), ("baseline", slice(None, 50))])
def test_a_scan_of_part_of_the_lung_is_aligned_where_both_have_lung(spread, cut, slices):
    scans = {"baseline": spread.baseline, "followup": spread.followup}
    scans[cut] = scans[cut].crop((slices, slice(None), slice(None)))
    result = register(**scans)
    in_both = scans["baseline"].grid.contains(spread.points) & scans["followup"].grid.contains(spread.partners)
    clean, found = (errors_mm(each.transform, spread.points, spread.partners) for each in (spread.result, result))
    assert found[in_both].mean() == pytest.approx(clean[in_both].mean(), abs=0.2)
    assert result.verdict == "check"
    assert any(f"{cut.replace('followup', 'follow-up')} covers only" in reason for reason in result.reasons)
    if cut == "followup":
        assert np.median(result.quality.confidence_at(spread.points[~in_both])) == 0
