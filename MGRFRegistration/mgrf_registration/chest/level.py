"""One level of a chest's pyramid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.separable import smooth

TISSUE_HU = 100  # brighter values are cut off, so that sliding ribs do not pull


@dataclass(frozen=True, eq=False)
class PyramidLevel:
    """A chest on an isotropic grid."""

    image: Array
    lung_share: Array  # of each voxel, 0 to 1
    scanned: Array  # inside the field of view
    grid: Grid

    @cached_property
    def lungs(self) -> Array:
        return self.lung_share > 0.5

    @property
    def spacing_mm(self) -> float:
        return round(float(self.grid.spacing[0]), 6)

    def blanked(self) -> "PyramidLevel":
        """A copy with plain tissue outside the lungs."""
        return self._blanked

    @cached_property
    def _blanked(self) -> "PyramidLevel":
        image = TISSUE_HU + np.minimum(1, 2 * self.lung_share) * (self.image - TISSUE_HU)
        return PyramidLevel(image, self.lung_share, self.scanned, self.grid)

    def outline(self) -> "PyramidLevel":
        """A copy that shows only the shape of the lungs: dark in their middle, brighter towards their edge."""
        return PyramidLevel(TISSUE_HU - 1000 * smooth(self.lung_share, 1.0), self.lung_share, self.scanned, self.grid)
