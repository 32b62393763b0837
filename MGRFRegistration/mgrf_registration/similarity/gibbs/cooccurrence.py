"""Which greys occur together at an offset."""

from itertools import product

import numpy as np

from mgrf_registration.base.arrays import Array


def candidate_offsets(radius: int) -> Array:
    """One of each opposite pair of offsets within a cube."""
    return np.array([offset for offset in product(range(-radius, radius + 1), repeat=3) if offset > (0, 0, 0)])


class GreyField:
    """The lung as whole greys, from 0 to `greys` - 1. Everything else, beyond the array too, has the value `greys`."""

    def __init__(self, equalised: Array, lungs: Array, greys: int, reach: int) -> None:
        self.greys, self._shape, self._reach = greys, lungs.shape, reach
        padded = np.pad(np.where(lungs, np.rint(equalised).astype(np.uint8), greys), reach, constant_values=greys)
        self._strides, self._flat = np.array(padded.strides) // padded.itemsize, padded.ravel()

    def sites(self, voxels: Array) -> Array:
        """Handles for flat voxel indices, to pass to `at`."""
        k, j, i = (index + self._reach for index in np.unravel_index(voxels, self._shape))
        return k * self._strides[0] + j * self._strides[1] + i

    def at(self, sites: Array, offset: Array | None = None) -> Array:
        return self._flat.take(sites if offset is None else sites + int(offset @ self._strides))

    def cooccurrences(self, sites: Array, offsets: Array) -> Array:
        """Counts [offset, grey at the site, grey at the offset] over cliques with both ends in the lung."""
        size = self.greys + 1
        rows = self.at(sites).astype(np.intp) * size
        counts = [np.bincount(rows + self.at(sites, offset), minlength=size * size) for offset in offsets]
        return np.reshape(counts, (-1, size, size))[:, :-1, :-1]
