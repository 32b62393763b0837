"""Folders that a release wrote open whole."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

import mgrf_registration as mgrf
from mgrf_registration.cli.main import main
from released_files import unpack_release
from sample_files import contents

MEASURED = ("label", "baseline_lps", "followup_lps", "baseline_mm3", "followup_mm3", "volume_change_percent", "days")


@pytest.fixture(autouse=True)
def _released(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack_release(tmp_path))


def stored(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize(("folder", "guides"), [("result", 2), ("cohort/p1", 0)])
def test_a_result_opens_with_its_guides_landmarks_nodules_and_scans(folder, guides):
    before, result = contents(Path()), mgrf.read_result(folder)
    index = stored(f"{folder}/result.json")
    assert index["format_version"] == 1
    assert (result.verdict, result.reasons, result.quality.signals) == (
        index["verdict"],
        index["reasons"],
        index["signals"],
    )
    assert len(result.guides[0] if result.guides else []) == guides
    point = (10.0, 20.0, 5.0)
    assert result.transform(point) == pytest.approx(sitk.ReadTransform(f"{folder}/transform.h5").TransformPoint(point))
    assert result.scans[1].info.path == str(Path("scans/followup.nrrd").resolve())

    errors, figures = mgrf.read_landmark_errors(folder), stored(f"{folder}/landmarks.json")["statistics_mm"]
    assert {stage: vars(found) for stage, found in errors.statistics_by_stage().items()} == {
        stage: pytest.approx(found) for stage, found in figures.items()
    }
    assert errors.statistics().count == 12 - guides

    nodules = mgrf.read_nodules(folder)
    for ours, theirs in zip(nodules.records(), stored(f"{folder}/nodules.json")["nodules"], strict=True):
        assert [ours[key] for key in MEASURED] == [theirs[key] for key in MEASURED]
    assert nodules.nodules[0].baseline.outline.array.any()
    assert contents(Path()) == before


def test_the_commands_go_on_with_an_old_result(capsys):
    assert main(["report", "result"]) == 0
    page = Path("result/report.html").read_text("utf-8")
    assert ("10 of 12 pairs" in page, "+81 %" in page) == (True, True)
    assert main(["evaluate", "result", "scans/baseline.csv", "scans/followup.csv"]) == 0
    assert "Not counted (guide): L1, L2" in capsys.readouterr().out
    assert main(["nodules", "result", "scans/nodules.csv"]) == 0
    assert not list(Path("result").glob("kept-*"))
    assert len(mgrf.read_result("result").guides[0]) == 2


def test_an_old_result_written_again_is_the_same_in_the_current_format():
    old = mgrf.read_result("result")
    mgrf.write_result(old, "copies/new", write=["energy"])
    new = mgrf.read_result("copies/new")
    assert stored("copies/new/result.json")["format_version"] == 2
    assert np.array_equal(new.guides, old.guides)
    assert np.array_equal(new.transform.spline.coefficients, old.transform.spline.coefficients)
    assert new.scans[0].info.path == old.scans[0].info.path


def test_a_batch_runs_again_in_an_old_batch_folder():
    assert main(["batch", "manifest.csv", "--out", "cohort", "--stage", "affine"]) == 2
    with open("cohort/summary.csv", encoding="utf-8-sig") as file:
        assert [(row["id"], row["landmarks"]) for row in csv.DictReader(file)] == [("p1", "12"), ("p2", "")]
    assert not list(Path("cohort").rglob("kept-*"))
