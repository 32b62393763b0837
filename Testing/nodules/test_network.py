import numpy as np
import pytest
from scipy import ndimage

from mgrf_registration.nodules.outline.layers import SIDE
from mgrf_registration.nodules.outline.network import convolve, predict


def test_the_convolution_equals_scipys():
    rng = np.random.default_rng(0)
    cube, kernel = rng.normal(size=(5, 5, 5, 3)), rng.normal(size=(3, 3, 3, 3, 2))
    expected = [
        sum(ndimage.correlate(cube[..., a], kernel[..., a, b], mode="constant") for a in range(3)) for b in range(2)
    ]
    assert convolve(cube, kernel) == pytest.approx(np.stack(expected, axis=-1), abs=1e-4)


def test_a_scan_compared_with_itself_is_outlined_as_it_is_alone():
    radius = np.linalg.norm(np.indices((SIDE,) * 3) - (SIDE - 1) / 2, axis=0)
    hu = (-850 + 880 * np.clip(7.5 - radius, 0, 1)).astype(np.float32)
    alone, together = (predict(np.stack([hu] * n), np.ones((n, *hu.shape), "f4"), np.ones((n, 3)))[0] for n in (1, 2))
    assert np.abs(together - alone).max() < 1e-4
    assert alone[..., 0].sum() == pytest.approx(np.pi / 6 * 14**3, rel=0.08)
