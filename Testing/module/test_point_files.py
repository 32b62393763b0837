"""Our landmark files against Slicer's own readers and writers."""

import pytest
import slicer

from mgrf_registration.formats.points import read_landmarks, write_landmarks
from mgrf_registration.landmarks.landmark import Landmark

POINTS = [
    Landmark('a, "b" 肺', (1.5, -2.25, -1204.5), guide=True),
    Landmark("=1+1", None),
    Landmark("c", (4, 5, 6), False, True),
]


@pytest.mark.parametrize("system", ["RAS", "LPS"])
@pytest.mark.parametrize(("extension", "kind"), [(".mrk.json", "Json"), (".fcsv", "Fiducial")])
def test_slicer_reads_our_files_and_we_read_its(tmp_path, extension, kind, system):
    scene, node, storage = (
        slicer.vtkMRMLScene(),
        slicer.vtkMRMLMarkupsFiducialNode(),
        getattr(slicer, f"vtkMRMLMarkups{kind}StorageNode")(),
    )
    scene.AddNode(node)
    scene.AddNode(storage)
    write_landmarks(POINTS, tmp_path / f"ours{extension}")
    storage.SetFileName(str(tmp_path / f"ours{extension}"))
    assert storage.ReadData(node)
    assert tuple(node.GetNthControlPointPosition(0)) == (-1.5, 2.25, -1204.5)
    assert node.GetNumberOfDefinedControlPoints() == 2

    storage.SetCoordinateSystem(storage.GetCoordinateSystemFromString(system))
    storage.SetFileName(str(tmp_path / f"theirs{extension}"))
    assert storage.WriteData(node)
    assert system in (tmp_path / f"theirs{extension}").read_text("utf-8")
    assert read_landmarks(tmp_path / f"theirs{extension}") == POINTS
