"""Every workflow from Python, with no folder."""

import base64
import io
import pickle
import re
from dataclasses import fields, replace
from datetime import date

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

import mgrf_registration as mgrf
from mgrf_registration.api.dates import interval_days
from mgrf_registration.base import errors
from mgrf_registration.chest.scan import CoarsePart, ScanInfo
from mgrf_registration.formats.itk import image_from_volume, volume_from_image
from mgrf_registration.geometry.resample import sample
from mgrf_registration.pair.maps import MAPS
from mgrf_registration.store.packed import pack_result, unpack_result


@pytest.fixture
def guided(phantom, phantom_result):
    return replace(phantom_result, guides=(phantom.baseline_points[:3], phantom.followup_points[:3]))


def test_landmarks_are_evaluated_from_arrays(phantom, phantom_result):
    found = mgrf.evaluate(phantom_result, phantom.baseline_points, phantom.followup_points.tolist())
    true = np.linalg.norm(phantom_result.transform(phantom.baseline_points) - phantom.followup_points, axis=1)
    assert found.statistics().mean == pytest.approx(true.mean())
    flip = np.array([-1, -1, 1])
    from_ras = mgrf.evaluate(
        phantom_result, phantom.baseline_points * flip, phantom.followup_points * flip, convention="ras"
    )
    assert repr(from_ras) == repr(found)
    assert len(repr(found).splitlines()) == 5


@pytest.mark.parametrize("points", [[1, 2], [[1, 2, 3], [1, 2]], [[0, np.nan, 0]], [["a", "b", "c"]], None])
def test_points_that_are_not_rows_of_three_numbers_are_refused(phantom_result, points):
    with pytest.raises(mgrf.InputError, match="three finite numbers"):
        mgrf.evaluate(phantom_result, points, points)


def test_a_result_with_all_that_was_made_from_it_is_whole_when_read_again(phantom, guided, tmp_path):
    points = (phantom.baseline_points, phantom.followup_points)
    nodules = mgrf.follow_nodules(guided, phantom.nodules[0].baseline_lps, days=phantom.days)
    assert nodules.records()[0]["followup_lps"] == pytest.approx(phantom.nodules[0].followup_lps, abs=1.5)
    mgrf.write_result(guided, tmp_path)
    mgrf.add_to_result(guided, tmp_path, errors=mgrf.evaluate(guided, *points), nodules=nodules)

    read = mgrf.read_result(tmp_path)
    assert mgrf.evaluate(read, *points).flags[:4] == ["guide"] * 3 + [None]
    assert repr(mgrf.read_landmark_errors(tmp_path)) == repr(mgrf.evaluate(guided, *points))
    assert mgrf.read_nodules(tmp_path).records() == nodules.records()
    for copy in (read, unpack_result(pack_result(guided))):
        for field in fields(mgrf.Result):
            assert_same(getattr(copy, field.name), getattr(guided, field.name))


def assert_same(first, second):
    if hasattr(first, "__dataclass_fields__"):
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, np.ndarray | tuple):
        assert np.allclose(first, second, atol=1e-6)
    else:
        assert first == (pytest.approx(second, nan_ok=True) if isinstance(first, dict | float) else second)


def test_a_result_of_images_asks_for_them_and_takes_no_others(phantom, phantom_result, tmp_path):
    mgrf.write_result(phantom_result, tmp_path)
    with pytest.raises(mgrf.ScanNotFound, match="not read from a file"):
        mgrf.warp_scan(mgrf.read_result(tmp_path))
    assert mgrf.read_result(tmp_path)._repr_html_() is None
    images = [image_from_volume(volume) for volume in (phantom.baseline, phantom.followup)]
    with pytest.raises(mgrf.ScanNotFound, match="not the one that was registered"):
        mgrf.read_result(tmp_path, *images[::-1])
    assert mgrf.warp_scan(mgrf.read_result(tmp_path, *images)).GetSize() == images[0].GetSize()


def test_figures_join_only_the_result_that_they_are_about(phantom, phantom_result, tmp_path):
    mgrf.write_result(replace(phantom_result, transform=phantom_result.affine), tmp_path)
    found = mgrf.evaluate(phantom_result, phantom.baseline_points, phantom.followup_points)
    with pytest.raises(mgrf.InputError, match="another result"):
        mgrf.add_to_result(phantom_result, tmp_path, errors=found)
    assert mgrf.read_landmark_errors(tmp_path) is None


@pytest.mark.parametrize("name", MAPS)
def test_each_map_is_an_image_with_values_in_the_lungs_alone(phantom, phantom_result, name):
    values = volume_from_image(mgrf.compute_map(phantom_result, name))
    assert np.isfinite(sample(values, phantom.baseline_points)).mean() > 0.8
    assert np.isnan(values.array[0, 0, 0])


def test_a_result_prints_in_a_few_lines_and_shows_its_checkerboard_in_a_notebook(phantom_result):
    assert repr(phantom_result).startswith("Result: good")
    assert len(repr(phantom_result)) < 600
    encoded = re.search('base64,(.*?)"', phantom_result._repr_html_())[1]
    shown, board = Image.open(io.BytesIO(base64.b64decode(encoded))), mgrf.checkerboard(phantom_result)
    assert np.abs(np.asarray(shown, int) - np.asarray(board)).mean() < 3
    assert np.abs(np.asarray(mgrf.checkerboard(phantom_result, "before"), int) - np.asarray(board)).mean() > 5


def test_a_scan_warps_either_way_and_says_what_that_does_to_a_mass(phantom, phantom_result):
    for onto, points in (("baseline", phantom.baseline_points), ("followup", phantom.followup_points)):
        other = phantom.followup if onto == "baseline" else phantom.baseline
        # A scan whose value is its own height shows where each warped voxel came from.
        heights = image_from_volume(other.with_array(other.grid.points()[..., 2].astype(np.float32)))
        warped = mgrf.warp_scan(phantom_result, heights, onto=onto)
        mapped = phantom_result.transform(points) if onto == "baseline" else phantom_result.transform.inverse(points)
        assert sample(volume_from_image(warped), points) == pytest.approx(mapped[:, 2], abs=0.1)
        assert "shrink a mass" in warped.GetMetaData("caution")


@pytest.mark.parametrize(("source", "onto"), [("followup", "baseline"), ("baseline", "followup")])
def test_a_mask_warps_either_way_with_its_labels(phantom_result, source, onto):
    lungs = volume_from_image(mgrf.lung_mask(phantom_result, source))
    lobes = lungs.with_array(lungs.array * np.where(lungs.grid.points()[..., 2] > 0, 5, 200).astype(np.uint8))
    warped = sitk.GetArrayFromImage(mgrf.warp_mask(phantom_result, image_from_volume(lobes), onto=onto))
    own = sitk.GetArrayFromImage(mgrf.lung_mask(phantom_result, onto)) > 0
    assert np.unique(warped).tolist() == [0, 5, 200]
    assert 2 * (own & (warped > 0)).sum() / (own.sum() + (warped > 0).sum()) > 0.95


def test_days_may_replace_the_dates_but_not_reverse_them():
    early, late = ScanInfo(scan_date=date(2024, 1, 1)), ScanInfo(scan_date=date(2024, 6, 29))
    assert [interval_days(early, late), interval_days(late, early), interval_days(early, ScanInfo())] == [
        180,
        -180,
        None,
    ]
    assert interval_days(late, early, -180) == -180
    for scans, days in (((late, early), 180), ((early, late), -180)):
        with pytest.raises(mgrf.DaysConflict, match="wrong order"):
            interval_days(*scans, days)
    with pytest.warns(mgrf.Notice, match="180 day"):
        assert interval_days(early, late, 90) == 90


def test_every_error_crosses_to_another_process_unchanged():
    kinds = [kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, mgrf.InputError)]
    special = [mgrf.SeriesNeeded("Two volumes.", ["one", "two"]), mgrf.ScanNotFound("Gone.", "baseline")]
    for error in [*(kind("Cause.") for kind in kinds), *special]:
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def test_warping_by_a_failed_result_warns(phantom_result):
    failed = replace(phantom_result, quality=replace(phantom_result.quality, verdict="failed"))
    with pytest.warns(mgrf.Notice, match="NOT aligned"):
        mgrf.warp_scan(failed)


def test_points_in_voxels_are_refused_for_a_scan_whose_slices_were_resampled(phantom_result):
    uneven = replace(phantom_result, followup_info=ScanInfo(coarse_parts=(CoarsePart((0, 0, 1), 0, 50, 5),)))
    assert mgrf.evaluate(phantom_result, [40, 40, 40], [40, 40, 40], convention="voxel0").flags == [None]
    with pytest.raises(mgrf.InputError, match="in voxels"):
        mgrf.evaluate(uneven, [40, 40, 40], [40, 40, 40], convention="voxel0")
