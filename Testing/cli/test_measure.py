import json

import numpy as np
import pytest
import SimpleITK as sitk

from mgrf_registration import measure_nodules
from mgrf_registration.cli.main import main
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.phantom.lesions import add_nodule
from sample_files import dicom_slices, noise_volume, write_dicom


@pytest.fixture
def scan(tmp_path, monkeypatch):
    """Simulated lung with a 10 mm nodule at the origin, and a point file that also marks clear lung."""
    grid = Grid.axial((50, 60, 60), (1, 0.8, 0.8), [-24, -24, -25])
    volume = Volume(np.random.default_rng(0).normal(-850, 20, grid.shape).astype(np.float32), grid)
    add_nodule(volume, np.zeros(3), 524)
    monkeypatch.chdir(tmp_path)
    write_volume(volume, "scan.nrrd")
    (tmp_path / "points.csv").write_text("label,l,p,s\n=1+1,1,0,1\nclear,17,17,17\n")
    return tmp_path


def test_it_writes_the_figures_and_outlines_that_python_gives(mgrf, scan):
    assert mgrf("measure", "scan.nrrd", "points.csv", "--out", "out").code == 0
    found, clear = json.loads((scan / "out/nodules.json").read_text())["nodules"]
    assert found["volume_mm3"] == pytest.approx(524, rel=0.07)
    assert found == measure_nodules("scan.nrrd", "points.csv").records()[0] | {"outline": "nodule-1.nrrd"}
    outline = sitk.ReadImage(scan / "out/nodule-1.nrrd")
    assert sitk.GetArrayFromImage(outline).sum() * np.prod(outline.GetSpacing()) == pytest.approx(
        found["volume_mm3"], abs=0.1
    )
    assert (clear["found"], clear["volume_mm3"], clear["outline"]) == (False, None, None)
    assert "'=1+1" in (scan / "out/nodules.csv").read_text()


def test_a_second_run_leaves_no_outline_of_the_first(mgrf, scan):
    mgrf("measure", "scan.nrrd", "points.csv", "--out", "out")
    (scan / "points.csv").write_text("l,p,s\n17,17,17\n")
    mgrf("measure", "scan.nrrd", "points.csv", "--out", "out")
    assert sorted(path.name for path in (scan / "out").iterdir()) == ["nodules.csv", "nodules.json"]


def test_it_replaces_neither_its_input_nor_a_registrations_nodules(mgrf, scan, small_pair):
    text = (scan / "points.csv").rename(scan / "nodules.csv").read_text()
    assert mgrf("measure", "scan.nrrd", "nodules.csv", "--out", ".").code == 2
    assert (scan / "nodules.csv").read_text() == text
    assert "holds a registration" in mgrf("measure", "scan.nrrd", "nodules.csv", "--out", small_pair / "out").err


def test_a_folder_of_several_series_is_refused_with_this_commands_option(tmp_path, capsys):
    write_dicom(dicom_slices(noise_volume()) + dicom_slices(noise_volume(), SeriesNumber=3), tmp_path)
    assert main(["measure", str(tmp_path), "points.csv", "--out", str(tmp_path / "out")]) == 2
    assert "UID with --series." in capsys.readouterr().err
