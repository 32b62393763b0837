from dataclasses import replace

import numpy as np
import pytest

from mgrf_registration.api.warping import lung_volume, warped_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume


def test_a_mask_on_a_flipped_and_permuted_scan_equals_plain_resampling(phantom, phantom_result):
    fine = phantom.baseline.grid.with_spacing(np.array([5.0, 2.2, 2.3])).crop((slice(None, None, -1),) * 3)
    grid = Grid(fine.shape[::-1], fine.origin, fine.steps[::-1])
    expected = resample(phantom_result.baseline_lungs, grid, fill=0, dtype=bool).array
    result = replace(phantom_result, records=[replace(record, grid=grid) for record in phantom_result.records])
    assert (lung_volume(result, "baseline").array != expected).sum() < 1e-3 * expected.sum()


@pytest.mark.parametrize(
    ("dtype", "offset", "air"), [(np.int16, 0, -1000), (np.uint16, 1024, 24), (np.float32, 0, -1000)]
)
def test_unscanned_places_are_air_in_the_scans_own_values(phantom, phantom_result, dtype, offset, air):
    whole = phantom.baseline
    stored = (np.maximum(whole.array, -1024) + offset).astype(dtype)
    if dtype == np.float32:
        stored[59] = np.nan
    part = Volume(stored, whole.grid).crop((slice(60), slice(None), slice(None)))
    warped = warped_volume(replace(phantom_result, transform=Transform.identity()), part).array
    assert warped.dtype == dtype
    assert np.allclose(warped[:59], stored[:59], atol=0.1)
    assert (warped[60:] == air).all()
    assert np.isfinite(warped).all()
