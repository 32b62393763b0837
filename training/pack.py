"""Packs the training patients' crops and two whole scans into one small file.

python -m training.pack CROPS_FOLDER OUT.npz DICOM_FOLDER NODULES_CSV [DICOM_FOLDER NODULES_CSV ...]
"""

import csv
import sys
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from training.codes import encode_hu
from training.patients import group_of, is_set_aside

_WHOLE_MM, _NODULE_MM = 2.0, 25.0  # the grid of a scan's lung mask; how far a scan's own nodule reaches


def pack_crop(folder: Path, row: dict[str, str]) -> dict[str, Array]:
    scan = sitk.ReadImage(folder / "ct.nii.gz")
    votes = np.mean([sitk.GetArrayFromImage(sitk.ReadImage(path)) > 0 for path in folder.glob("reader_*")], axis=0)
    facts = [
        np.mean([int(rating) for rating in row["texture_ratings"].split()]),
        float(row["thickness_mm"]),
        float(row["margin_z_mm"]),
        row["location_guess"] == "wall",
        group_of(row["patient"]),
    ]
    return {
        "hu": encode_hu(sitk.GetArrayFromImage(scan)),
        "votes": np.rint(votes * 12).astype(np.uint8),
        "spacing": np.array(scan.GetSpacing()[::-1]),
        "facts": np.array(facts),
    }


def pack_scan(folder: str, nodules: str) -> dict[str, Array]:
    scan = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(folder), sitk.sitkInt16)
    hu, spacing = sitk.GetArrayFromImage(scan), np.array(scan.GetSpacing()[::-1])
    stride = np.maximum(1, np.rint(_WHOLE_MM / spacing).astype(int))
    lungs = _lungs(hu[:: stride[0], :: stride[1], :: stride[2]])
    depth = ndimage.distance_transform_edt(lungs, stride * spacing)
    depth -= ndimage.distance_transform_edt(~lungs, stride * spacing)
    indices = np.ogrid[tuple(map(slice, hu.shape))]
    depth = ndimage.uniform_filter(depth[tuple(at // step for at, step in zip(indices, stride, strict=True))], stride)
    # Far from the lungs, coarse values will do, and they pack smaller.
    codes = np.where(depth < -12, encode_hu(ndimage.uniform_filter(hu, (1, 3, 3))) // 8 * 8 + 4, encode_hu(hu))
    box = ndimage.find_objects((depth > -25).astype(np.uint8))[0]
    centre = np.loadtxt(nodules, delimiter=",", skiprows=1)[:3]
    index = np.array(scan.TransformPhysicalPointToContinuousIndex(centre.tolist())[::-1])
    return {
        "hu": codes[box].astype(np.uint8),
        "depth": np.rint(depth[box].clip(-12, 12) / 2).astype(np.int8) * 2,
        "spacing": spacing,
        "nodule": np.r_[(index - [part.start for part in box]) * spacing, _NODULE_MM],
    }


def _lungs(hu: Array) -> Array:
    """Air that is inside the body, closed over the vessels."""
    air = ndimage.uniform_filter(hu, (1, 2, 2)) < -400
    for plane in air:
        labels = ndimage.label(plane)[0]
        plane &= ~np.isin(labels, np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    labels = ndimage.label(air)[0]
    sizes = np.r_[0, np.bincount(labels.ravel())[1:]]
    closed = ndimage.binary_closing((sizes > 0.3 * sizes.max())[labels], iterations=2)
    return np.stack([ndimage.binary_fill_holes(plane) for plane in closed])


def main(crops: str, out: str, *scans: str) -> None:
    with open(Path(crops) / "nodules.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if not is_set_aside(row["patient"])]
    parts = {f"crop {row['id']}": pack_crop(Path(crops) / row["id"], row) for row in rows}
    parts |= {f"scan {n}": pack_scan(*scans[n : n + 2]) for n in range(0, len(scans), 2)}
    arrays = {f"{name} {key}": array for name, part in parts.items() for key, array in part.items()}
    np.savez_compressed(out, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
