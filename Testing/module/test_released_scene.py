"""A scene and a result folder that a release wrote open whole in the module."""

import json

import pytest

from released_files import unpack_release

MEASURED = ("label", "baseline_lps", "followup_lps", "baseline_mm3", "followup_mm3", "volume_change_percent", "days")


@pytest.mark.parametrize("stored", ["scene.mrb", "result"])
def test_it_opens_with_its_result_landmarks_guides_and_nodules(desktop, tmp_path, stored):
    folder, logic = unpack_release(tmp_path / "released"), desktop.widget.logic
    if stored == "result":
        logic.openResult(folder / stored)
    else:
        desktop.load_scene(folder / stored)
    figures, errors = json.loads((folder / "scene-figures.json").read_text()), logic.landmarkErrors()
    assert logic.transformNode
    assert [pair.label for pair in errors.pairs] == figures["labels"]
    assert [flag or "" for flag in errors.flags] == figures["flags"]
    assert errors.errors_mm["deformable"] == pytest.approx(figures["errors_mm"], abs=1e-3)
    for ours, theirs in zip(logic.noduleRecords(), figures["nodules"], strict=True):
        assert [ours[key] for key in MEASURED] == [pytest.approx(theirs[key], abs=0.02) for key in MEASURED]
    logic.saveReport(tmp_path / "report.html")
    assert "10 of 12 pairs" in (tmp_path / "report.html").read_text("utf-8")
