import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np

from host.measures import load_dicom, load_volume, place_pair, register, rows_of, show_map, through
from mgrf_registration.api.results import read_landmark_errors
from mgrf_registration.cli.main import main
from MGRFRegistrationLib.scene.landmarks import Landmarks


def test_a_whole_review_of_a_real_pair_agrees_with_the_command_line(desktop, review, shared_data, tmp_path):
    scans = [shared_data / "spread" / name for name in ("baseline.mha", "followup.mha")]
    files = [scan.with_suffix(".csv") for scan in scans]
    starts, ends = (np.loadtxt(file, delimiter=",", skiprows=1) for file in files)
    for selector, path in zip(("baselineSelector", "followupSelector"), scans, strict=True):
        desktop.choose(selector, load_volume(path))
    register(desktop)
    assert desktop.control("verdictNote").text.startswith("Good")

    view = desktop.views["Green"]
    checkerboard = view.picture()
    desktop.press("X")
    assert (view.picture() != checkerboard).mean() > 0.1
    show_map(desktop, "Gibbs energy of the baseline")
    assert (np.ptp(view.picture()[:, :300], axis=-1) > 20).mean() > 0.05

    desktop.click("placeButton")
    place_pair(desktop, starts[0], ends[0] + (15, 0, 0))
    desktop.click("placeButton")
    assert float(rows_of(desktop.control("pairsTable"))[0][3]) > 10
    desktop.views["Red+"].drag(ends[0] + (15, 0, 0), ends[0])
    assert float(rows_of(desktop.control("pairsTable"))[0][3]) < 4
    desktop.click("deleteButton")
    desktop.answer_file_dialogs(*files)
    desktop.click("importButton")

    desktop.save_scene(tmp_path / "review.mrb")
    desktop.close_scene()
    desktop.load_scene(tmp_path / "review.mrb")
    command = [sys.executable, "-m", "mgrf_registration", "register", *scans, "--out", tmp_path / "result"]
    subprocess.run(command, cwd=Path(desktop.entry.__file__).parent, check=True)
    assert main(["evaluate", str(tmp_path / "result"), *map(str, files)]) == 0
    expected = np.transpose(list(read_landmark_errors(tmp_path / "result").errors_mm.values()))
    shown = np.array(rows_of(desktop.control("pairsTable")))[:, 1:4].astype(float)
    assert shown.shape == (51, 3)
    assert np.abs(shown - expected).max() <= 0.01
    assert np.allclose(
        np.array([row[1] for row in rows_of(desktop.control("summaryTable"))], float), expected.mean(axis=0), atol=0.01
    )

    desktop.close_scene()
    desktop.widget.logic.openResult(tmp_path / "result")
    assert len(Landmarks(review).pairs()) == 51


def test_the_rider_dicom_pair_maps_the_mass_through_the_logic(desktop, shared_data, tmp_path):
    with tarfile.open(shared_data / "rider" / "dicom.tar.bz2") as archive:
        archive.extractall(tmp_path, filter="data")
    logic = desktop.widget.logic
    result = logic.register(load_dicom(tmp_path / "baseline"), load_dicom(tmp_path / "followup"))
    marks = np.loadtxt(shared_data / "rider" / "lesion_lps.csv", delimiter=",", skiprows=1, usecols=(2, 3, 4))
    assert result.verdict == "good"
    assert np.linalg.norm(through(logic.transformNode.GetTransformFromParent(), marks[:1]) - marks[1:].mean(axis=0)) < 8
