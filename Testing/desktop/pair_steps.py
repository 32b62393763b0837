"""A whole review of a simulated pair. Each function is a step, and its name says what must hold."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import qt
import slicer
from checks import assert_centred, assert_views_show, coloured_share, shows_calipers
from user import WINDOW_PX

from mgrf_registration.geometry.volume import Volume
from mgrf_registration.phantom import make_phantom_pair
from MGRFRegistrationLib.scene.nodes import remove_nodes
from MGRFRegistrationLib.scene.volumes import add_volume_node

# Where two scanners might put them: far from the origin and from each other.
SHIFTS = {"baseline": np.array([0, -150.0, -1200.0]), "followup": np.array([20, -130.0, -600.0])}


def make_case(folder):
    phantom = make_phantom_pair(2.0)
    case = SimpleNamespace(folder=folder, points={}, nodule={})
    for side, shift in SHIFTS.items():
        scan = getattr(phantom, side)
        node = add_volume_node(Volume(scan.array, replace(scan.grid, origin=scan.grid.origin + shift)), "copy")
        assert slicer.util.exportNode(node, str(folder / f"{side}.nrrd"))
        remove_nodes(node)
        case.points[side] = getattr(phantom, f"{side}_points")[0] + shift
        case.nodule[side] = getattr(phantom.nodules[0], f"{side}_lps") + shift
    return case


def a_pair_loaded_file_by_file_shows_the_baseline(user, case):
    for side in SHIFTS:
        slicer.util.loadVolume(str(case.folder / f"{side}.nrrd"))
        user.pause()
    user.screenshot("loaded")
    assert_views_show(user, "baseline")


def the_first_side_by_side_shows_both_scans(user, case):
    user.press("D")
    user.screenshot("side-by-side")
    assert_views_show(user, "baseline", "followup")
    user.press("C")


def registering_can_be_cancelled_and_then_aligns_the_lungs(user, case):
    user.click("registerButton")
    user.click("cancelButton")
    assert user.review.alignment.result is None
    user.click("registerButton")
    user.wait_until(lambda: user.logic.findings.changes.found)
    user.screenshot("registered")
    result = user.review.alignment.result
    assert result.verdict == "good"
    assert np.linalg.norm(result.transform(case.points["baseline"]) - case.points["followup"]) < 2
    assert_views_show(user, "baseline")
    assert coloured_share(user, "Red") > 0
    user.click("tileMarksBox")
    assert coloured_share(user, "Red") == 0
    user.click("tileMarksBox")


def every_mode_draws_and_survives_a_resize(user, case):
    for mode in ("Blend", "Flicker", "Difference", "Two colours"):
        user.choose("modeBox", mode)
        for size in ((1200, 650), WINDOW_PX):
            user.window.resize(*size)
            user.pause()
        assert_views_show(user, "baseline")
    aligned = coloured_share(user, "Green")
    user.press("2")
    user.screenshot("two-colours-affine")
    assert coloured_share(user, "Green") > 1.5 * aligned
    user.press("3")
    user.press("C")
    lung = user.picture("Red").mean()
    user.press("O")
    assert user.picture("Red").mean() < 0.8 * lung
    user.press("U")


def maps_and_plots_draw(user, case):
    for name in ("agreement", "jacobian", "baseline-energy"):
        user.show_map(name)
        user.screenshot(name)
        assert_views_show(user, "baseline")
        assert (coloured_share(user, "Green") < 0.01) == (name == "agreement"), name
    for chart in ("energy histogram", "convergence"):
        user.choose("chartBox", f"Neighbourhood and {chart}")
        user.screenshot(chart.replace(" ", "-"))
        plot = slicer.app.layoutManager().plotWidget(0)
        assert plot.isVisible()
        assert plot.plotView().chart().GetNumberOfPlots() >= 4
    user.choose("chartBox", "Hidden")
    user.press("C")


def a_third_scan_takes_the_views_over_and_one_click_takes_them_back(user, case):
    third = slicer.util.loadVolume(str(case.folder / "followup.nrrd"), {"name": "third"})
    user.screenshot("taken-over")
    assert user.background("Red") is third
    assert coloured_share(user, "Red") == 0
    user.click("takeBackButton")
    assert_views_show(user, "baseline")
    slicer.mrmlScene.RemoveNode(third)


def clicks_place_a_pair_of_landmarks(user, case):
    user.click("placeButton")
    for view, side in (("Red", "baseline"), ("Red+", "followup")):
        user.scroll_to(view, case.points[side])
        user.click_in_view(view, case.points[side])
    user.click_in_view("Red", case.points["baseline"] + (15, 0, 0), qt.Qt.RightButton)
    assert not user.control("placeButton").checked
    user.press("H")
    user.click_row("pairsTable", 0)
    user.screenshot("landmark")
    assert_views_show(user, "baseline", "followup")
    assert_centred(user, case.points, within_mm=2.5)
    assert min(user.view("Red+").mrmlSliceNode().GetFieldOfView()[:2]) < 100


def a_click_follows_a_nodule(user, case):
    user.click("addNoduleButton")
    user.scroll_to("Red", case.nodule["baseline"])
    user.click_in_view("Red", case.nodule["baseline"])
    user.wait_until(user.logic.noduleRecords)
    user.screenshot("nodule")
    assert user.logic.noduleRecords()[0]["status"] == "matched"
    assert_centred(user, case.nodule, within_mm=4)
    assert all(coloured_share(user, name) > 0.002 for name in user.visible_views()), "an outline is missing"
    assert [shows_calipers(user, name) for name in ("Red", "Red+", "Green")] == [True, True, False]


def the_segment_editor_leaves_the_views_where_they_were(user, case):
    user.click("editFollowupButton")
    user.screenshot("segment-editor")
    assert slicer.util.selectedModule() == "SegmentEditor"
    assert user.background("Red").GetName() == "followup"
    assert coloured_share(user, "Red") > 0.002
    user.open("MGRFRegistration")
    user.screenshot("back-from-the-editor")
    assert_views_show(user, "baseline", "followup")
    assert_centred(user, case.nodule, within_mm=4)


def the_report_is_saved(user, case):
    assert "N1" in user.save_report(case.folder / "report.html")


def another_module_shows_the_baseline_with_only_its_own_outlines(user, case):
    user.open("Data")
    user.screenshot("left")
    assert user.background("Red").GetName() == "baseline"
    outlines = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    assert [node.GetName() for node in outlines if node.GetDisplayNode().GetVisibility()] == ["N1 baseline"]
    user.open("MGRFRegistration")


def a_saved_scene_reopens_whole(user, case):
    scene, records = str(case.folder / "review.mrb"), user.logic.noduleRecords()
    user.choose("modeBox", "Two colours")
    user.choose("chartBox", "Neighbourhood and convergence")
    assert slicer.util.saveScene(scene)
    user.open("Data")
    slicer.mrmlScene.Clear()
    slicer.util.loadScene(scene)
    user.screenshot("reopened-elsewhere")
    assert user.background("Red").GetName() == "baseline"
    assert not slicer.app.layoutManager().plotWidget(0).isVisible()
    user.open("MGRFRegistration")
    user.choose("chartBox", "Hidden")
    user.screenshot("reopened")
    assert_views_show(user, "baseline")
    assert np.linalg.norm(user.centre("Red") - case.nodule["baseline"]) < 4
    assert [record["status"] for record in user.logic.noduleRecords()] == [records[0]["status"]]


STEPS = (
    a_pair_loaded_file_by_file_shows_the_baseline,
    the_first_side_by_side_shows_both_scans,
    registering_can_be_cancelled_and_then_aligns_the_lungs,
    every_mode_draws_and_survives_a_resize,
    maps_and_plots_draw,
    a_third_scan_takes_the_views_over_and_one_click_takes_them_back,
    clicks_place_a_pair_of_landmarks,
    a_click_follows_a_nodule,
    the_segment_editor_leaves_the_views_where_they_were,
    the_report_is_saved,
    another_module_shows_the_baseline_with_only_its_own_outlines,
    a_saved_scene_reopens_whole,
)
