"""Tiny DICOM pairs with outlines of known size, and other people's programs that read what is exported from them."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom.uid import generate_uid

from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.base.sides import SIDES
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting
from mgrf_registration.nodules.outline.masks import mask_mm3
from mgrf_registration.store.scan_records import ScanRecord
from sample_files import dicom_slices, write_dicom

GRID = Grid.axial((14, 21, 27), (2.0, 0.8, 0.7), np.array([-9.0, 12, -300]))
SHIFT = np.array([0.7, 0, 4.0])  # of the follow-up: whole voxels
LOWER, UPPER = np.array([-3.0, 19, -293]), np.array([3.0, 21, -281])
VALUES = np.random.default_rng(0).integers(-1000, 200, GRID.shape).astype(np.int16)
PATIENT = {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^Zoë", "PatientID": "P-17", "PatientSex": "F"}


def slices_of(side, volume=None, **tags):
    """Numbered from the top, as scanners do."""
    day = date(2021, 3, 1) if side == "baseline" else date(2021, 6, 9)
    volume = volume or Volume(VALUES, replace(GRID, origin=GRID.origin + SHIFT * SIDES.index(side)))
    study = {"StudyInstanceUID": generate_uid(), "FrameOfReferenceUID": generate_uid(), "StudyDate": day}
    study |= {"StudyID": side, "StudyTime": "101500", "AccessionNumber": f"A-{side}", "PatientPosition": "HFS"}
    slices = dicom_slices(volume, **(PATIENT | study | tags))[::-1]
    for number, one in enumerate(slices, 1):
        one.InstanceNumber = number
    return slices


def pair_of(result, folder, baseline=None, followup=None):
    """`result`, as if it had found the shift between these slices."""
    for side, slices in zip(SIDES, (baseline, followup), strict=True):
        write_dicom(slices or slices_of(side), folder / side)
    records = [ScanRecord.of(side, read_scan(folder / side)) for side in SIDES]
    infos = {f"{record.side}_info": record.scan().info for record in records}
    return replace(result, records=records, transform=Transform.translation(SHIFT), **infos)


def ball(centre, radius_mm, solid_radius_mm=0):
    """On the scans' slices, with each pixel split in three."""
    grid = Grid.axial((9, 61, 61), GRID.spacing / [1, 3, 3], np.array([*(centre[:2] - 7), centre[2] // 2 * 2 - 8]))
    distances = np.linalg.norm(grid.points() - centre, axis=-1)
    outline, solid = Volume(distances < radius_mm, grid), Volume(distances < solid_radius_mm, grid)
    texture, core = (Texture.PART_SOLID, solid) if solid_radius_mm else (Texture.SOLID, outline)
    across, core_mm = 2 * radius_mm, 2 * (solid_radius_mm or radius_mm)
    figures = Figures(mask_mm3(outline), across + 1, across - 1, -120, texture, 2, False, mask_mm3(core), core_mm)
    return Sighting(centre, outline, figures, solid if solid_radius_mm else None)


def nodules():
    """A part-solid nodule that grows, and a new solid one."""
    growing = Nodule("Rundherd ä", ball(LOWER, 3.5, 2), ball(LOWER + SHIFT, 4.5, 3))
    return FollowedNodules([growing, Nodule("N2", Sighting(UPPER, gap=Gap.ABSENT), ball(UPPER + SHIFT, 2.5))], 100)


def run_tool(name, *arguments):
    program = shutil.which(name, path=str(Path(sys.executable).parent)) or shutil.which(name)
    if not program:
        pytest.skip(f"needs {name}")
    return subprocess.run([program, *map(str, arguments)], capture_output=True, encoding="utf-8", errors="replace")


def validator_errors(path):
    lines = run_tool("dciodvfy", path).stderr.splitlines()
    assert {"Segmentation", "ComprehensiveSR", "CTImage"} & set(lines)
    return [line for line in lines if line.startswith(("Error", "Abort"))]


def segments_by_dcmqi(path, folder):
    """Each segment's voxel centres and volume, by its label."""
    folder.mkdir()
    assert run_tool("segimage2itkimage", "--inputDICOM", path, "--outputDirectory", folder).returncode == 0
    found = {}
    for (about,) in json.loads((folder / "meta.json").read_text("utf-8"))["segmentAttributes"]:
        mask = volume_from_image(sitk.ReadImage(folder / f"{about['labelID']}.nrrd"))
        found[about["SegmentLabel"]] = mask.grid.to_lps(np.argwhere(mask.array)), mask_mm3(mask)
    return found


def groups_by_dcmqi(path, out):
    assert run_tool("tid1500reader", "--inputDICOM", path, "--outputMetadata", out).returncode == 0
    return {group["TrackingIdentifier"]: group for group in json.loads(out.read_text("utf-8"))["Measurements"]}
