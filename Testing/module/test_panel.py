"""The panel's shape, the keyboard's focus and the file dialogs."""

from dataclasses import replace
from pathlib import Path

import pytest
import slicer
from PyQt5 import QtTest, QtWidgets

from host.pythonqt import qt, unwrap
from mgrf_registration.landmarks.landmark import LandmarkPair
from MGRFRegistrationLib.scene.coordinates import to_ras
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.volumes import add_volume_node

# What Slicer leaves a module in a window of 1366 x 768, with its panel at the narrowest.
WIDTH, HEIGHT = 400, 540
TYPING = (QtWidgets.QLineEdit, QtWidgets.QAbstractSpinBox)


@pytest.fixture
def laptop(desktop):
    size = desktop.window.size()
    desktop.window.centralWidget().setFrameShape(QtWidgets.QFrame.NoFrame)
    desktop.window.resize(WIDTH, HEIGHT)
    yield desktop
    desktop.window.resize(size)


@pytest.fixture
def busy(registered, review, phantom, found_changes):
    """A review with landmark pairs, nodules, proposals and a study."""
    pairs = zip(phantom.baseline_points[:8].tolist(), phantom.followup_points.tolist(), strict=False)
    Landmarks(review).add([LandmarkPair("", tuple(start), tuple(end)) for start, end in pairs])
    for nodule in phantom.nodules:
        registered.widget.logic.followNodule(to_ras(nodule.baseline_lps))
    registered.widget.logic.findings.changes.keep(replace(found_changes, proposals=found_changes.proposals * 3))
    registered.widget.logic.findings.study.set_scans(review.scans.nodes)
    return registered


def each_step(desktop):
    """Opens each step in turn, and gives its number and its scroll area."""
    tabs = unwrap(desktop.control("steps"))
    for index in range(tabs.count()):
        tabs.setCurrentIndex(index)
        for _ in range(3):
            slicer.app.processEvents()
        yield index, tabs.widget(index)


def is_in_sight(desktop, name):
    control = unwrap(desktop.control(name))
    return control.isVisible() and control.visibleRegion().boundingRect() == control.rect()


def test_every_step_fits_a_laptop_with_the_scans_and_the_verdict_in_sight(laptop, busy):
    for title, scroller in each_step(laptop):
        for name in ("noduleNotes", "historyNotes"):  # a nodule may have any number, and its step then scrolls
            laptop.control(name).text = "One caution."
        for _ in range(3):
            slicer.app.processEvents()
        assert (scroller.horizontalScrollBar().maximum(), scroller.verticalScrollBar().maximum()) == (0, 0), title
        assert all(is_in_sight(laptop, name) for name in ("baselineSelector", "followupSelector", "verdictNote"))
        for table in scroller.findChildren(QtWidgets.QTableWidget):
            assert table.horizontalHeader().length() <= table.viewport().width(), table.objectName()


def test_no_text_widens_the_panel(laptop, review, phantom, give_result, phantom_result):
    review.scans.choose(*(add_volume_node(scan, "undated" * 30) for scan in (phantom.baseline, phantom.followup)))
    give_result(replace(phantom_result, quality=replace(phantom_result.quality, verdict="check", reasons=["x" * 300])))
    Landmarks(review).add([LandmarkPair("long" * 50, (0.0, 0.0, 0.0), None)])
    laptop.widget.logic.followNodule(to_ras(phantom.nodules[0].baseline_lps), label="long" * 50)
    panel = unwrap(laptop.widget.parent)
    for label in panel.findChildren(QtWidgets.QLabel):
        if label.objectName().endswith(("Note", "Notes", "Status", "Flags")):
            label.setText("unbroken" * 20 + " and many words" * 10)
            label.show()
    for title, scroller in each_step(laptop):
        assert scroller.horizontalScrollBar().maximum() == 0, title
        assert max(panel.sizeHint().width(), panel.minimumSizeHint().width()) <= WIDTH, title


@pytest.mark.parametrize("name", ["deleteNoduleButton", "deleteButton"])
def test_a_button_that_disables_itself_leaves_the_keys_working(busy, review, name):
    busy.click_cell("pairsTable", 0)
    button = busy.control(name)
    busy.widget.panel.frame.reveal(button)
    while button.enabled:
        button.setFocus()
        busy.click(name)
    assert busy.window.focusWidget() is unwrap(busy.widget.panel.frame.widget)
    QtTest.QTest.keyClick(busy.window.focusWidget(), "2")
    assert review.alignment.stage == "affine"


def test_the_focus_never_moves_by_itself_to_where_keys_are_typed(busy):
    tabs = unwrap(busy.control("steps"))
    for origin, _scroller in each_step(busy):
        start = tabs.currentIndex()
        for target in range(tabs.count()):
            tabs.setCurrentIndex(start)
            next(
                each
                for each in tabs.widget(start).findChildren(QtWidgets.QWidget)
                if each.toolTip() and each.isVisible()
            ).setFocus()
            tabs.setCurrentIndex(target)
            assert not isinstance(busy.window.focusWidget(), TYPING), (origin, target)
    busy.widget.panel.frame.reveal(busy.control("reportButton"))
    busy.control("reportButton").setFocus()
    busy.close_scene()
    assert busy.window.focusWidget() is unwrap(busy.widget.panel.frame.widget)
    assert is_in_sight(busy, "sampleButton")


def test_a_key_opens_its_step(registered):
    for key, name in (("K", "nodulesStatus"), ("A", "landmarksStatus")):
        registered.press(key)
        assert "Click" in registered.control(name).text
        assert registered.control(name).visible


def test_every_file_dialog_starts_in_the_users_folder_and_then_in_the_last_one(busy, monkeypatch, tmp_path):
    starts, answers = [], []

    def ask(_parent, _title, start, *_filters):
        starts.append(Path(start))
        return answers.pop() if answers else ""

    for name in ("getOpenFileName", "getSaveFileName", "getExistingDirectory"):
        monkeypatch.setattr(qt.QFileDialog, name, staticmethod(ask), raising=False)
    for folder in (Path(slicer.app.defaultScenePath), tmp_path):
        starts.clear()
        for button in ("reportButton", "exportButton", "saveTableButton", "importButton", "openButton"):
            busy.click(button)
        assert [start if start.is_dir() else start.parent for start in starts] == [folder] * 5
        answers.append(str(tmp_path / "errors.csv"))
        busy.click("saveTableButton")


def test_the_published_energy_says_that_it_does_not_align_lungs(desktop, scans):
    assert not desktop.control("metricNote").text
    desktop.choose("metricBox", "Gibbs as published")
    assert "does not align lungs" in desktop.control("metricBox").currentText
    assert "does not align lungs" in desktop.control("metricNote").text


def test_the_verdict_says_how_much_lung_was_judged_and_leads_to_its_reasons(registered, give_result, phantom_result):
    doubt = {"verdict": "check", "reasons": ["A doubt."], "signals": {"judged_share": 0.62}}
    give_result(replace(phantom_result, quality=replace(phantom_result.quality, **doubt)))
    assert "62 % of the lung was judged" in registered.control("verdictNote").text
    assert not registered.control("reasonsNote").visible
    registered.click("reasonsButton")
    assert (registered.control("reasonsNote").visible, registered.control("reasonsNote").text) == (True, "• A doubt.")


def test_a_warped_follow_up_is_shown_with_a_caution(registered):
    for key, is_warped in (("3", True), ("1", False), ("2", True), ("D", False)):
        registered.press(key)
        assert ("only on the original scans" in registered.control("modeNote").text) == is_warped
