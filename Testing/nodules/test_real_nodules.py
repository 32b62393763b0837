"""Real nodules of patients that the network never saw, and a physical phantom."""

import csv
import tarfile

import numpy as np
import pytest
import SimpleITK as sitk

from mgrf_registration import measure_nodule
from training.patients import is_set_aside


def test_outlines_agree_with_the_radiologists(shared_data, tmp_path):
    with tarfile.open(shared_data / "lidc-nodules/crops.tar") as archive:
        archive.extractall(tmp_path, filter="data")
    table = next(tmp_path.rglob("nodules.csv"))
    rows = csv.DictReader(table.read_text().splitlines())
    overlaps = []
    for row in [row for row in rows if is_set_aside(row["patient"]) and float(row["margin_z_mm"]) > 0][::3]:
        scan = sitk.ReadImage(table.parent / row["id"] / "ct.nii.gz")
        masks = [
            sitk.GetArrayFromImage(sitk.ReadImage(path)) > 0 for path in (table.parent / row["id"]).glob("reader_*")
        ]
        majority = np.mean(masks, axis=0) >= 0.5
        found = measure_nodule(
            scan, scan.TransformContinuousIndexToPhysicalPoint(np.argwhere(majority).mean(0)[::-1].tolist())
        )
        ours = sitk.GetArrayFromImage(sitk.Resample(sitk.Cast(found.outline, sitk.sitkFloat32), scan)) >= 0.5
        overlaps.append(2 * (ours & majority).sum() / (ours.sum() + majority.sum()))
    assert np.mean(overlaps) > 0.82


@pytest.mark.parametrize("slices", [1, 6])
def test_the_phantoms_spheres_are_within_a_tenth_at_slices_up_to_2_4_mm(shared_data, slices):
    rows = csv.DictReader((shared_data / "fda-phantom/nodules_lps.csv").read_text().splitlines())
    for row in (row for row in rows if row["nominal_mm3"]):
        scan = sitk.BinShrink(sitk.ReadImage(shared_data / f"fda-phantom/{row['id']}.nii.gz"), [1, 1, slices])
        found = measure_nodule(scan, [float(row[axis]) for axis in "lps"])
        assert found.volume_mm3 == pytest.approx(float(row["nominal_mm3"]), rel=0.1)
