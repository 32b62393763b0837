import numpy as np
import pytest
from scipy import ndimage

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.masks import binary_mask
from mgrf_registration.formats.scans import read_mask, write_volume
from sample_files import noise_volume

SCAN = noise_volume((40, 40, 40))
INDICES = np.indices(SCAN.grid.shape)
K = INDICES[0]
BALL = ((INDICES - 20) ** 2).sum(axis=0) < 15**2
LOBES = BALL * (1 + K // 8)
BLURRED = ndimage.gaussian_filter(BALL.astype(float), 1)


@pytest.mark.parametrize(
    "values",
    [
        BALL,
        BALL * np.uint8(255),
        BALL * np.int8(-1),
        BALL * 0.1,
        LOBES,
        LOBES / 5,
        LOBES * 50.0,
        np.where(K < 14, 1, 200) * BALL,
        np.where(BALL, 1, np.nan),
        np.where(BALL, -abs(SCAN.array) - 1, 0),
    ],
)
def test_every_label_counts(values):
    assert np.array_equal(binary_mask(SCAN.with_array(values)).array, BALL)


@pytest.mark.parametrize(
    "values",
    [
        BLURRED,
        0.01 + 0.9 * BLURRED,
        BLURRED * 255,
        np.rint(BLURRED * 255).astype(np.uint8),
        np.rint(BLURRED * 100).astype(np.int16),
        ndimage.shift(BALL.astype(float), 0.3),
        ndimage.shift(BALL * np.uint8(255), 0.3, order=1),
    ],
)
def test_a_soft_mask_keeps_its_volume(tmp_path, values):
    write_volume(SCAN.with_array(values), tmp_path / "mask.nrrd")
    assert read_mask(tmp_path / "mask.nrrd").array.sum() == pytest.approx(BALL.sum(), rel=0.03)


def test_resampled_lobe_labels_keep_every_lobe():
    mask = binary_mask(SCAN.with_array(ndimage.shift(LOBES.astype(float), 0.3))).array
    assert mask[ndimage.binary_erosion(BALL)].all()
    assert not mask[~ndimage.binary_dilation(BALL, iterations=3)].any()


def test_a_scan_is_no_mask():
    with pytest.raises(InputError, match="is no mask"):
        binary_mask(SCAN.with_array(SCAN.array - 1000))
