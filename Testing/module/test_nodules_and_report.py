import tarfile
from dataclasses import replace

import numpy as np
import pytest
import slicer

from host.measures import register, rows_of
from host.pythonqt import unwrap
from mgrf_registration import add_to_result, follow_nodules, write_result
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.landmarks.landmark import Landmark
from MGRFRegistrationLib.scene.coordinates import to_ras
from MGRFRegistrationLib.scene.masks import segments_volume
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.scan_info import add_scan_node

VIEWS = {"baseline": "Red", "followup": "Red+"}


def click_nodule(desktop, side, lps):
    desktop.click("addNoduleButton")
    desktop.widget.panel.views.centre(lps, lps)
    desktop.views[VIEWS[side]].click(lps)


def rows(desktop):
    return rows_of(desktop.control("nodulesTable"))


def figure(desktop, name, row=0):
    return desktop.widget.logic.noduleRecords()[row][name]


def type_date(desktop, name, text):
    desktop.control(name).text = text
    unwrap(desktop.control(name)).editingFinished.emit()


def save_report(desktop, path, opened):
    desktop.answer_file_dialogs(path)
    desktop.click("reportButton")
    desktop.wait_until(lambda: desktop.control("reportButton").enabled)
    assert opened, desktop.control("reportStatus").text
    with open(opened.pop(), encoding="utf-8") as page:
        return page.read()


def test_controls_say_why_they_cannot_work_yet(desktop, scans, give_result, phantom_result):
    assert "Press Register first" in desktop.control("reportButton").toolTip
    assert (desktop.control("addNoduleButton").enabled, desktop.control("reportButton").enabled) == (True, False)
    assert "no nodules yet" in desktop.control("editBaselineButton").toolTip
    give_result(replace(phantom_result, quality=replace(phantom_result.quality, verdict="failed")))
    assert desktop.control("reportButton").enabled


@pytest.mark.parametrize("side", VIEWS)
def test_one_click_matches_measures_and_centres_both_views(registered, phantom, side):
    truth = phantom.nodules[0]
    for _again in range(2):
        click_nodule(registered, side, getattr(truth, f"{side}_lps") + np.array([2, 1, 1]))
    ((name, finding, volumes, _change),) = rows(registered)
    assert (name, finding[:6]) == ("N1", "growth")
    assert list(map(float, volumes.split("→"))) == pytest.approx([truth.baseline_mm3, truth.followup_mm3], rel=0.1)
    assert figure(registered, "doubling_days") == pytest.approx(194, abs=25)
    assert registered.control("findingNote").text.startswith("Growth: +")
    for view, place in zip(VIEWS.values(), (truth.baseline_lps, truth.followup_lps), strict=True):
        assert registered.views[view].pixel_of(place) == pytest.approx([200, 200, 0], abs=3)  # half a millimetre
        middle = registered.views[view].picture()[120:280, 120:280].astype(int)
        assert (middle[..., 1] - middle[..., [0, 2]].max(axis=-1) > 80).any(), "the outline is not drawn"


def test_a_dragged_point_is_measured_where_it_is_dropped(registered, phantom):
    truth = phantom.nodules[1]
    click_nodule(registered, "baseline", truth.baseline_lps)
    view = registered.views["Red+"]
    volume, away = figure(registered, "followup_mm3"), truth.followup_lps + np.array([0, -160, 0])
    point = registered.widget.logic.findings.nodules.points.get(1, "followup")[0]
    view.node.JumpSliceByCentering(*to_ras(point))  # the calipers may lie in the next slice
    view.drag(point, away)
    assert rows(registered)[0][1:3] == ["unmatched", f"{figure(registered, 'baseline_mm3'):.0f} → -"]
    view.drag(away, truth.followup_lps)
    assert figure(registered, "followup_mm3") == pytest.approx(volume, rel=0.03)


def test_figures_follow_the_segment_editor_and_all_survives_a_saved_scene(
    registered, review, editor, phantom, tmp_path
):
    growing, stable = phantom.nodules
    click_nodule(registered, "baseline", stable.baseline_lps)
    click_nodule(registered, "baseline", growing.baseline_lps)
    whole = figure(registered, "followup_mm3", 1)
    registered.click("editFollowupButton")
    assert registered.views["Red"].layers.GetBackgroundVolumeID() == review.scans.node("followup").GetID()
    editor.paint(lambda lps: lps[:, 0] > growing.followup_lps[0], "Remove")
    registered.widget.enter()
    assert figure(registered, "followup_mm3", 1) == pytest.approx(whole / 2, rel=0.06)
    assert rows(registered)[1][1].startswith("no ")
    registered.control("nodulesTable").item(1, 0).setText("<b>RLL")
    type_date(registered, "followupDateBox", "2025-01-14")
    before = registered.widget.logic.noduleRecords()
    assert [(record["label"], record["days"]) for record in before] == [("N1", 365), ("<b>RLL", 365)]

    registered.save_scene(tmp_path / "review.mrb")
    registered.close_scene()
    assert not rows(registered)
    registered.load_scene(tmp_path / "review.mrb")
    assert registered.widget.logic.noduleRecords() == before
    Nodules(review).segments.node(1, "followup").GetSegmentation().RemoveAllSegments()
    slicer.app.processEvents()
    assert rows(registered)[0][1] == "resolved"


def test_a_segment_that_the_user_adds_is_neither_measured_nor_lost(registered, review, editor, phantom):
    centre = phantom.nodules[0].baseline_lps
    click_nodule(registered, "baseline", centre)
    before, segmentation = rows(registered), Nodules(review).segments.node(1, "baseline").GetSegmentation()
    registered.click("editBaselineButton")
    own, added = editor.logic.GetCurrentSegmentID(), segmentation.AddEmptySegment()
    editor.setCurrentSegmentID(added)
    editor.paint(lambda lps: lps[:, 0] > centre[0] + 14, "Add")
    registered.widget.enter()
    assert rows(registered) == before
    assert "not measured" in registered.control("noduleNotes").text

    segmentation.RemoveSegment(own)
    slicer.app.processEvents()
    assert figure(registered, "baseline_mm3") is None
    registered.click("editBaselineButton")
    editor.paint(lambda lps: np.linalg.norm(lps - centre, axis=1) < 8, "Add")
    registered.widget.enter()
    assert figure(registered, "baseline_mm3") == pytest.approx(2145, rel=0.1)
    registered.click("deleteNoduleButton")
    (kept,) = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    assert list(kept.GetSegmentation().GetSegmentIDs()) == [added]
    assert segments_volume(kept, [added]).array.any()


def test_a_nodule_that_was_not_found_can_be_drawn_and_deleted(registered, editor):
    in_air = np.array([0.0, -125, 0])
    click_nodule(registered, "baseline", in_air)
    assert rows(registered)[0][1] == "not found"
    registered.click("editBaselineButton")
    editor.paint(lambda lps: np.linalg.norm(lps - in_air, axis=1) < 10, "Add")
    registered.widget.enter()
    assert figure(registered, "baseline_mm3") == pytest.approx(4189, rel=0.06)
    registered.click("deleteNoduleButton")
    assert not rows(registered)
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


def test_deleted_nodes_lose_nothing(registered, review, phantom):
    click_nodule(registered, "baseline", phantom.nodules[0].baseline_lps)
    before, nodules = rows(registered), Nodules(review)
    for node in (nodules.segments.node(1, "followup"), nodules.points.node("baseline")):
        slicer.mrmlScene.RemoveNode(node)
    registered.click_cell("nodulesTable", 0)
    assert rows(registered) == before
    assert nodules.segments.node(1, "followup")
    assert nodules.points.get(1, "baseline")


def test_typed_dates_replace_dicoms_and_an_ambiguous_one_is_refused(registered, phantom):
    registered.widget.logic.followNodule(to_ras(phantom.nodules[0].baseline_lps))
    assert registered.control("baselineDateBox").text == "2024-01-15"
    type_date(registered, "baselineDateBox", "01/02/2024")
    assert "year-month-day" in registered.messages.pop()
    type_date(registered, "baselineDateBox", "2025-01-01")
    assert (rows(registered)[0][1], figure(registered, "doubling_days")) == ("smaller", None)
    assert "dated before the baseline" in registered.control("noduleNotes").text
    type_date(registered, "baselineDateBox", "")
    assert (registered.control("baselineDateBox").text, registered.control("datesNote").text) == (
        "2024-01-15",
        "180 days apart.",
    )


def test_a_new_registration_finds_the_partner_anew(registered, give_result, phantom, phantom_result):
    click_nodule(registered, "followup", phantom.nodules[0].followup_lps)
    give_result(replace(phantom_result, quality=replace(phantom_result.quality, verdict="failed")))
    assert rows(registered)[0][1:3] == ["unmatched", f"- → {figure(registered, 'followup_mm3'):.0f}"]
    give_result(phantom_result)
    assert figure(registered, "status") == "matched"


def test_a_result_folder_opens_with_its_nodules_and_reports_them(desktop, phantom, phantom_result, tmp_path, opened):
    scans = []
    for name, volume in (("baseline", phantom.baseline), ("followup", phantom.followup)):
        write_volume(volume, tmp_path / f"{name}.nrrd")
        scans.append(read_scan(tmp_path / f"{name}.nrrd"))
    result = replace(phantom_result, baseline_info=scans[0].info, followup_info=scans[1].info)
    write_result(result, tmp_path / "out", scans[0].volume, scans[1].volume)
    found = follow_nodules(result, [Landmark("RLL", tuple(phantom.nodules[0].baseline_lps))], days=90)
    add_to_result(result, tmp_path / "out", nodules=found)
    (nodule,) = found.nodules
    desktop.widget.logic.openResult(tmp_path / "out")
    doubling = f"{nodule.growth(90).doubling_days:.0f} days"
    assert rows(desktop)[0][0] == "RLL"
    assert doubling in desktop.control("findingNote").text
    assert "edited" not in desktop.control("noduleNotes").text
    assert f"doubling time {doubling}" in save_report(desktop, tmp_path / "review", opened)
    assert (tmp_path / "review-nodules.csv").exists()


def test_the_rider_pair_from_dicom_folders_to_a_report(desktop, shared_data, tmp_path, opened):
    with tarfile.open(shared_data / "rider" / "dicom.tar.bz2", "r|bz2") as archive:
        archive.extractall(tmp_path, filter="data")
    for side in VIEWS:
        desktop.choose(f"{side}Selector", add_scan_node(read_scan(tmp_path / side), side))
    register(desktop)
    marks = np.loadtxt(shared_data / "rider" / "lesion_lps.csv", delimiter=",", skiprows=1, usecols=(2, 3, 4, 5))
    click_nodule(desktop, "baseline", marks[0, :3])
    (record,) = desktop.widget.logic.noduleRecords()
    assert (record["status"], record["days"]) == ("matched", 40)
    assert np.linalg.norm(record["followup_lps"] - marks[1:, :3].mean(axis=0)) < 5
    assert record["followup_long_mm"] == pytest.approx(marks[1:, 3].mean(), abs=5)
    page = save_report(desktop, tmp_path / "rider.html", opened)
    assert "Good: the lungs are aligned" in page
    assert f"{record['followup_mm3']:.0f} mm³" in page
    assert "Patient ID" not in page
