from dataclasses import replace

import numpy as np
import pytest
import slicer
from PyQt5 import QtWidgets

from host.measures import mean_error, register, through
from host.pythonqt import unwrap
from mgrf_registration import InputError
from mgrf_registration.geometry.volume import Volume
from MGRFRegistrationLib.scene.volumes import add_volume_node
from MGRFRegistrationLib.worker import tasks


def shown_name(desktop):
    return desktop.scene.GetNodeByID(desktop.views["Red"].layers.GetForegroundVolumeID()).GetName()


def test_register_shows_progress_then_the_affine_then_the_result(desktop, review, scans, phantom, phantom_result):
    desktop.click("registerButton")
    assert not desktop.control("registerButton").enabled
    desktop.wait_until(lambda: review.alignment.preview)
    assert "affine, not yet judged" in shown_name(desktop)
    assert 0 < desktop.control("progressBar").value < 100
    desktop.wait_until(lambda: desktop.control("registerButton").enabled)

    logic, points = desktop.widget.logic, phantom.baseline_points
    assert desktop.control("verdictNote").text.startswith("Good")
    assert shown_name(desktop) == "Simulated follow-up (deformable: warped, not for measuring)"
    assert mean_error(logic.transformNode, points, phantom.followup_points) < 1
    assert mean_error(logic.transformNode, points, phantom_result.transform(points)) < 0.1
    assert np.allclose(
        through(logic.affineTransformNode.GetTransformFromParent(), points), review.alignment.result.affine(points)
    )
    assert scans[1].GetParentTransformNode() is None


def test_the_self_test_passes_without_a_main_window(desktop, monkeypatch):
    desktop.widget.exit()
    with monkeypatch.context() as patch:
        patch.setattr(unwrap(slicer.app), "_layout_manager", None)
        desktop.entry.MGRFRegistrationTest().runTest()
    slicer.app.processEvents()
    assert desktop.control("verdictNote").text.startswith("Good")


def test_every_control_has_a_tooltip_and_says_why_it_is_disabled(desktop):
    kinds = ("Button", "ComboBox", "CheckBox", "SpinBox", "SliderWidget", "RangeWidget", "TableWidget")
    controls = [
        widget
        for widget in unwrap(desktop.widget.parent).findChildren(QtWidgets.QWidget)
        if type(widget).__name__.endswith(kinds) and "Collapsible" not in type(widget).__name__
        if widget.objectName() and not widget.objectName().startswith(("qt_", "Scroll"))
    ]
    assert len(controls) > 35
    assert [control.objectName() for control in controls if not control.toolTip()] == []
    assert [each.objectName() for each in controls if not each.isEnabled() and "<b>" not in each.toolTip()] == []
    assert "Choose a baseline" in desktop.control("registerButton").toolTip


def test_the_sample_is_offered_in_sample_data_and_in_the_panel(desktop, review, phantom, monkeypatch):
    desktop.click("sampleButton")
    desktop.wait_until(lambda: desktop.control("registerButton").enabled)
    assert "180 days" in desktop.control("datesNote").text
    assert len(desktop.widget.logic.findings.study.nodes) == 3
    desktop.close_scene()
    monkeypatch.setattr(tasks, "sample_study_scans", lambda _spacing: tasks.sample_scans(phantom))
    (source,) = slicer.modules.sampleDataSources["MGRF Registration"]
    source.customDownloader(source)
    assert np.array_equal(slicer.util.arrayFromVolume(review.scans.node("followup")), phantom.followup.array)


def test_a_failed_result_is_not_presented_as_aligned(registered, review, scans, give_result, phantom_result):
    desktop, good_node = registered, review.alignment.state.transform_node
    give_result(replace(phantom_result, quality=replace(phantom_result.quality, verdict="failed", reasons=["<b>Why"])))
    assert desktop.control("verdictNote").text.startswith("Failed: the scans are NOT aligned.")
    assert desktop.control("reasonsNote").text == "• <b>Why"
    assert desktop.control("beforeButton").checked
    assert "not registered" in shown_name(desktop)
    assert review.alignment.state.transform_node is not good_node
    assert "FAILED" in review.alignment.state.transform_node.GetName()
    desktop.press("3")
    assert "FAILED" in shown_name(desktop)
    desktop.widget.exit()
    assert desktop.views["Red"].layers.GetForegroundVolumeID() is None


def test_scans_that_are_not_ct_need_masks_and_the_choice_for_differing_grey_values(
    desktop, review, scans, phantom, phantom_result
):
    inverted = np.clip((300 - phantom.followup.array) / 6, 0, 255).astype(np.uint8)
    desktop.choose("followupSelector", add_volume_node(phantom.followup.with_array(inverted), "MR"))
    register(desktop)
    assert "mask" in desktop.control("registerStatus").text
    assert review.alignment.state.transform_node is None

    mask = add_volume_node(phantom_result.followup_lungs, "mask", "vtkMRMLLabelMapVolumeNode")
    desktop.choose("followupMaskSelector", mask)
    desktop.choose("greyValuesBox", "Differ")
    desktop.choose("lastStageBox", "Affine")
    assert desktop.control("metricBox").currentText.startswith("Adaptive Parzen")
    register(desktop)
    assert review.alignment.result.settings.metric == "apw-mi"
    assert mean_error(review.alignment.state.transform_node, phantom.baseline_points, phantom.followup_points) < 4
    assert "stopped after the affine" in desktop.control("deformableButton").toolTip


def test_unusable_choices_disable_register_with_the_cause(desktop, scans, phantom):
    one_slice = add_volume_node(phantom.followup.crop((slice(1), slice(None), slice(None))), "scout")
    empty = desktop.scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "new")
    for node, cause in ((scans[0], "same scan"), (one_slice, "scout is a single slice"), (empty, "new holds no image")):
        desktop.choose("followupSelector", node)
        assert not desktop.control("registerButton").enabled
        assert cause in desktop.control("registerStatus").text


def test_the_logic_refuses_a_scan_with_no_lungs(desktop, scans, phantom):
    blank = Volume(np.where(phantom.followup.array > -500, phantom.followup.array, 0), phantom.followup.grid)
    blank.array[:, :8] = -1000
    with pytest.raises(InputError, match=r"(?i)lung"):
        desktop.widget.logic.register(scans[0], add_volume_node(blank, "abdomen"))


def test_a_result_is_withdrawn_while_its_scan_is_moved_and_returns_with_its_pair(registered, review, scans, phantom):
    desktop, origin = registered, scans[1].GetOrigin()
    scans[1].SetOrigin(np.add(origin, 5))
    slicer.app.processEvents()
    assert "moved or changed" in desktop.control("registerStatus").text
    assert not desktop.control("verdictNote").visible
    assert "not registered" in shown_name(desktop)
    scans[1].SetOrigin(origin)
    desktop.choose("followupSelector", add_volume_node(phantom.followup, "another"))
    assert review.alignment.result is None
    desktop.choose("followupSelector", scans[1])
    assert desktop.control("verdictNote").text.startswith("Good")
