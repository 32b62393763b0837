"""Scans as files, the way scanners and other programs write them, and the command that reads them."""

import copy
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import CTImageStorage, EnhancedCTImageStorage, ExplicitVRLittleEndian, generate_uid

import mgrf_registration
from mgrf_registration.formats.points import write_landmarks
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.landmarks.landmark import Landmark
from mgrf_registration.phantom import make_phantom_pair

_SMALL_SCALE = 0.55


def noise_volume(shape=(8, 12, 16)):
    values = np.random.default_rng(0).integers(-1024, 1500, shape).astype(np.int16)
    return Volume(values, Grid.axial(shape, (2.5, 0.75, 0.5), np.array([-10.0, 20, -300])))


def write_small_pair(folder):
    """baseline.nrrd, followup.nrrd and their .csv points: a child-sized phantom, which registers quickly."""
    pair = make_phantom_pair(spacing_mm=4.0)
    for name in ("baseline", "followup"):
        volume, points = getattr(pair, name), getattr(pair, f"{name}_points")
        grid = Grid(volume.grid.shape, volume.grid.origin * _SMALL_SCALE, volume.grid.steps * _SMALL_SCALE)
        write_volume(Volume(volume.array, grid), folder / f"{name}.nrrd")
        write_points(points * _SMALL_SCALE, folder / f"{name}.csv")
    write_points([np.multiply(nodule.baseline_lps, _SMALL_SCALE) for nodule in pair.nodules], folder / "nodules.csv")


def write_points(points, path):
    write_landmarks([Landmark("", tuple(point)) for point in np.asarray(points).tolist()], path)


def dicom_slices(volume, **tags):
    """A CT series stored as HU + 1024. `tags` are set on every slice."""
    series, grid, slices = generate_uid(), volume.grid, []
    for k, values in enumerate(volume.array):
        one = Dataset()
        one.file_meta = FileMetaDataset()
        one.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        one.update(
            {
                "SOPClassUID": CTImageStorage,
                "SeriesInstanceUID": series,
                "SeriesNumber": 2,
                "Modality": "CT",
                "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
                "StudyDate": "20200131",
                "ImagePositionPatient": grid.to_lps([k, 0, 0]).round(4).tolist(),
                "ImageOrientationPatient": grid.directions[[2, 1]].ravel().round(8).tolist(),
                "PixelSpacing": grid.spacing[1:].round(8).tolist(),
                "RescaleSlope": 1,
                "RescaleIntercept": -1024,
                **tags,
            }
        )
        one.set_pixel_data((values + 1024).astype(np.int16), "MONOCHROME2", 16)
        slices.append(one)
    return slices


def multi_frame(slices):
    """The slices as the frames of one enhanced CT file."""
    whole = copy.deepcopy(slices[0])
    whole.SOPClassUID = EnhancedCTImageStorage
    whole.set_pixel_data(np.stack([one.pixel_array for one in slices]), "MONOCHROME2", 16)

    def groups(one, **keywords_by_group):
        holder = Dataset()
        for group, keywords in keywords_by_group.items():
            item = Dataset()
            item.update({keyword: one.get(keyword) for keyword in keywords if keyword in one})
            setattr(holder, group, [item])
            for keyword in keywords:
                whole.pop(keyword, None)
        return holder

    whole.SharedFunctionalGroupsSequence = [
        groups(
            slices[0],
            PlaneOrientationSequence=["ImageOrientationPatient"],
            PixelMeasuresSequence=["PixelSpacing", "SliceThickness"],
            CTReconstructionSequence=["ConvolutionKernel"],
        )
    ]
    whole.PerFrameFunctionalGroupsSequence = [
        groups(
            one,
            PlanePositionSequence=["ImagePositionPatient"],
            PixelValueTransformationSequence=["RescaleSlope", "RescaleIntercept"],
            FrameContentSequence=["TemporalPositionIndex"],
        )
        for one in slices
    ]
    return whole


def write_dicom(slices, folder):
    """Without extensions, under names whose order says nothing. Returns the paths in the order of `slices`."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"IM{one.SOPInstanceUID[-12:]}" for one in slices]
    for one, path in zip(slices, paths, strict=True):
        one.save_as(path, enforce_file_format=True)
    return paths


def contents(folder):
    """Every file's bytes, hidden ones too, to show that nothing changed."""
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def start_python(*arguments, environment=(), **options):
    """A real process that can import the engine, with its output as text."""
    environment = {**os.environ, "PYTHONPATH": str(Path(mgrf_registration.__file__).parents[1]), **dict(environment)}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", **options}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **options)


def start_mgrf(*arguments, **options):
    return start_python("-m", "mgrf_registration", *arguments, **options)
