import json
import shutil
from pathlib import Path

import pytest

from mgrf_registration import read_nodules
from mgrf_registration.cli.main import main
from mgrf_registration.phantom import make_phantom_study

POINTS = "demo/simulated-scans/nodule-points.csv"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "--out", str(folder), "--spacing", "3"]) == 0
    return folder


@pytest.fixture(autouse=True)
def _own_demo(demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def simulated():
    """The demo's nodules, which do not depend on the voxels' size."""
    return make_phantom_study(8.0).nodules


def stored():
    return json.loads(Path("demo/nodules.json").read_text())


def points_file(*points):
    Path("points.csv").write_text("l,p,s\n" + "".join(f"{left},{back},{up}\n" for left, back, up in points))
    return "points.csv"


def test_the_demo_ends_with_pictures_and_a_report_on_its_nodules():
    page = Path("demo/report.html").read_text("utf-8")
    assert "These scans are simulated" in page
    assert "100 of 100 pairs" in page
    assert [nodule["bts"] for nodule in stored()["nodules"]] == ["growth, doubling under 400 days", "no growth"]
    assert len(list(Path("demo").glob("checkerboard-*.png"))) == 2


def test_the_demo_finds_the_new_nodule_and_follows_three_through_three_scans(simulated):
    changes = json.loads(Path("demo/changes.json").read_text())["changes"]
    assert pytest.approx(simulated[2].lps[1], abs=1.5) in [
        one["followup_lps"] for one in changes if one["kind"] == "new"
    ]
    nodules = json.loads(Path("demo/simulated-study/study.json").read_text())["nodules"]
    assert [one["change"] for one in nodules] == ["growth", "no measurable change", "growth"]
    for found, truth in zip(nodules, simulated, strict=True):
        assert [mm3 or 0 for mm3 in found["volumes_mm3"]] == pytest.approx(truth.mm3, rel=0.2)


def test_the_demo_does_not_replace_a_real_result(mgrf):
    shutil.rmtree("demo/simulated-scans")
    run = mgrf("demo", "--out", "demo")
    assert (run.code, "not the demo's" in run.err) == (2, True)


def test_nodules_come_in_input_order_and_reach_the_report(mgrf, simulated):
    truths = simulated[1::-1]
    points = points_file(*(truth.lps[1] for truth in truths), (900, 0, 0))
    run = mgrf("nodules", "demo", points, "--marked-on", "followup", "--days", "90")
    assert run.code == 0
    *found, lost = stored()["nodules"]
    for nodule, truth in zip(found, truths, strict=True):
        assert nodule["followup_lps"] == pytest.approx(truth.lps[1], abs=0.5)
        assert [nodule["baseline_mm3"], nodule["followup_mm3"]] == pytest.approx(truth.mm3[:2], rel=0.1)
    assert found[1]["doubling_days"] == pytest.approx(97, abs=10)
    assert (lost["status"], lost["baseline_mm3"]) == ("not found", None)
    assert "outside the follow-up" in run.out
    read = read_nodules("demo")
    restored, days = read.nodules, read.days
    outline = restored[1].baseline.outline
    assert (outline.array.sum() * outline.grid.voxel_mm3, days) == (
        pytest.approx(found[1]["baseline_mm3"], abs=0.01),
        90,
    )

    assert mgrf("report", "demo").code == 0
    assert f"doubling time {found[1]['doubling_days']:.0f} days" in Path("demo/report.html").read_text("utf-8")


def test_without_dates_there_is_no_doubling_time(mgrf):
    Path("demo/changes.json").unlink()  # it knows the days too
    assert "--days" in mgrf("nodules", "demo", POINTS).err
    assert (stored()["nodules"][0]["doubling_days"], stored()["nodules"][0]["bts"]) == (None, "growth")


def test_points_that_miss_the_scan_are_refused_and_earlier_nodules_stay(mgrf):
    before = stored()
    run = mgrf("nodules", "demo", points_file((900, 0, 0)))
    assert (run.code, "No nodule point lies inside the baseline" in run.err) == (2, True)
    assert stored() == before


def test_a_failed_result_exits_3_and_matches_nothing(mgrf):
    index = Path("demo/result.json")
    index.write_text(json.dumps(json.loads(index.read_text()) | {"verdict": "failed"}))
    run = mgrf("nodules", "demo", POINTS)
    assert (run.code, "NOT aligned" in run.out) == (3, True)
    assert [nodule["followup_lps"] for nodule in stored()["nodules"]] == [None, None]


@pytest.mark.parametrize(("text", "message"), [('{"format_version": 99}', "format version 99"), ("{", "damaged")])
def test_nodules_from_a_newer_release_or_damaged_are_refused(mgrf, text, message):
    Path("demo/nodules.json").write_text(text)
    run = mgrf("report", "demo")
    assert (run.code, message in run.err) == (2, True)


def test_a_correction_is_kept_for_that_nodule_alone_when_nodules_are_measured_again(mgrf, simulated):
    label = stored()["nodules"][0]["label"]
    assert "category of the scan: 4X" in mgrf("correct", "demo", label, "--category", "4X").out
    mgrf("nodules", "demo", points_file(*(truth.lps[0] for truth in simulated[1::-1])))
    assert [nodule["reader_category"] for nodule in stored()["nodules"]] == [None, "4X"]
    assert mgrf("correct", "demo", "N2", "--clear").code == 0
    assert stored()["nodules"][1]["reader_category"] is None
