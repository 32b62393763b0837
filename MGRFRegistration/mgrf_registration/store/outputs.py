"""The optional files of a result."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.chest.hounsfield import hounsfield_offset, sparse_values
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.pyramid import regrid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.volume import AIR_HU, Volume
from mgrf_registration.pair.result import Result

OUTPUTS = ("warped", "masks", "energy", "jacobian", "checkerboard")
_VOXELS_PER_SLAB = 1 << 22
_MAP_FILES = {
    "energy": {
        "baseline-energy": "energy.nrrd",
        "followup-energy": "followup-energy.nrrd",
        "agreement": "agreement.nrrd",
    },
    "jacobian": {"jacobian": "jacobian.nrrd"},
}


def write_outputs(names: Collection[str], result: Result, baseline: Volume, followup: Volume, folder: Path) -> None:
    """A failed result's files get `failed-` in front, so that no script or reader takes them for aligned."""
    if not names:
        return
    # Imported here, so that a plain registration does not wait for them.
    from mgrf_registration.pair.maps import ReviewMaps
    from mgrf_registration.report.pictures import write_checkerboards

    before = set(folder.iterdir())
    if "warped" in names:
        write_volume(warped_followup(result, baseline, followup), folder / "warped.nrrd")
    if "masks" in names:
        write_volume(mask_on(baseline.grid, result.baseline_lungs), folder / "baseline-mask.nrrd")
        write_volume(mask_on(followup.grid, result.followup_lungs), folder / "followup-mask.nrrd")
    maps = ReviewMaps(result, baseline, followup)
    for name in _MAP_FILES.keys() & set(names):
        for kind, file in _MAP_FILES[name].items():
            write_volume(maps.compute(kind), folder / file)
    if "checkerboard" in names:
        write_checkerboards(baseline, followup, result, folder)
    if result.verdict == "failed":
        for path in set(folder.iterdir()) - before:
            path.rename(path.with_name(f"failed-{path.name}"))


def mask_on(grid: Grid, lungs: Volume) -> Volume:
    """A result's lungs on the grid of their own scan. The two share their axes, so each axis is interpolated alone."""
    mask = Volume(np.zeros(grid.shape, bool), grid)
    upright = mask.upright()
    box = upright.crop(upright.grid.box_around(lungs.nonzero_corners(), lungs.grid.spacing.max()))
    shares = lungs.with_array(lungs.array.astype(np.float32))

    def fill(planes: slice) -> None:
        slab = box.crop((planes, slice(None), slice(None)))
        slab.array[:] = regrid(shares, slab.grid, blur=0).array > 0.5

    parallel_map(fill, chunks(len(box.array), _VOXELS_PER_SLAB // box.array[0].size))
    return mask


def warped_followup(result: Result, baseline: Volume, followup: Volume) -> Volume:
    """On the baseline's grid, in the follow-up's own values and type. What was not scanned is air."""
    offset, dtype = hounsfield_offset(followup), followup.array.dtype
    air = float(sparse_values(followup.array).min()) if offset is None else AIR_HU + offset
    if dtype.kind == "u":
        air = max(air, 0)
    if dtype.kind == "f" and not np.isfinite(followup.array).all():
        followup = followup.with_array(np.nan_to_num(followup.array, nan=air, posinf=air, neginf=air))
    return resample(followup, baseline.grid, result.transform, fill=air, dtype=dtype)
