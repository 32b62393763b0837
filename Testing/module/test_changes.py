"""Reviewing proposed changes, and signing off: categories, text to dictate and exports."""

from dataclasses import replace

import pytest
import slicer
from PyQt5 import QtWidgets

from host.measures import rows_of
from MGRFRegistrationLib.scene.coordinates import to_ras


@pytest.fixture
def logic(registered):
    return registered.widget.logic


@pytest.fixture
def proposal(registered, logic, found_changes):
    """The phantom's growing nodule, as the only one."""
    logic.findings.changes.keep(replace(found_changes, proposals=found_changes.proposals[:1]))
    return found_changes.proposals[0]


def decisions(desktop):
    desktop.widget.panel.frame.reveal(desktop.control("changesTable"))
    return [row[-1] for row in rows_of(desktop.control("changesTable"))]


def outlines():
    return sorted(node.GetName() for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode"))


def category(desktop):
    desktop.widget.panel.frame.reveal(desktop.control("scanCategoryNote"))
    return desktop.control("scanCategoryNote").text.removeprefix("Lung-RADS by size and growth: ").partition(".")[0]


def test_opening_the_step_searches_and_one_key_goes_to_the_first_change(registered, logic, phantom):
    assert "NOT been searched" in registered.control("changesStatus").text
    assert decisions(registered) == []
    registered.wait_until(lambda: "Searching" not in registered.control("changesStatus").text)
    assert rows_of(registered.control("changesTable"))[0][1].startswith("larger +")
    assert "was searched" in registered.control("coverageNote").text
    registered.press("P")
    truth = phantom.nodules[0]
    for view, place in (("Red", truth.baseline_lps), ("Red+", truth.followup_lps)):
        assert registered.views[view].pixel_of(place) == pytest.approx([200, 200, 0], abs=8)
    assert (outlines(), logic.noduleRecords()) == (["Proposed C1 baseline", "Proposed C1 follow-up"], [])
    registered.press("K")
    assert outlines() == []


def test_a_proposal_is_a_nodule_only_while_it_is_accepted_also_in_a_saved_scene(registered, logic, proposal, tmp_path):
    registered.press("Y")
    assert decisions(registered) == ["not reviewed"], "nothing is decided unseen"
    for key, decision, count in (
        ("P", "not reviewed", 0),
        ("Y", "accepted", 1),
        ("J", "rejected", 0),
        ("Y", "accepted", 1),
    ):
        registered.press(key)
        assert (decisions(registered), len(logic.noduleRecords())) == ([decision], count)
    registered.save_scene(tmp_path / "scene.mrb")
    registered.close_scene()
    registered.load_scene(tmp_path / "scene.mrb")
    assert (decisions(registered), outlines()) == (["accepted"], ["C1 baseline", "C1 follow-up"])
    registered.click("deleteNoduleButton")
    assert decisions(registered) == ["rejected"]


def test_a_nodule_that_the_reader_marked_is_neither_doubled_nor_removed(logic, proposal):
    logic.followNodule(to_ras(proposal.baseline_lps), label="mine")
    for decision in ("accepted", "rejected"):
        logic.decideChange("C1", decision)
        assert [record["label"] for record in logic.noduleRecords()] == ["mine"]


def test_the_changes_of_an_earlier_result_are_not_shown(registered, logic, proposal, give_result, phantom_result):
    give_result(replace(phantom_result, quality=replace(phantom_result.quality, verdict="failed")))
    assert decisions(registered) == []
    assert "NOT been searched for changes. The registration failed" in registered.control("changesStatus").text


def test_the_category_follows_the_readers_corrections_into_the_text(registered, logic, proposal):
    assert category(registered) == "not assigned, could be 4B"
    logic.decideChange("C1", "accepted")
    assert category(registered) == "4B"
    registered.choose("benignBox", "Benign calcium")
    assert category(registered) == "1"
    registered.choose("categoryBox", "4X")
    registered.click("copyTextButton")
    text = QtWidgets.QApplication.clipboard().text()
    assert (text, "4X" in text, "right" in text.lower()) == (logic.dictationText(), True, True)


def test_scans_that_are_not_dicom_export_their_outlines_and_replace_nothing(registered, logic, proposal, tmp_path):
    def export(button):
        registered.answer_file_dialogs(tmp_path)
        registered.click(button)
        registered.wait_until(lambda: registered.control(button).enabled)
        return registered.control("reportStatus").text

    logic.decideChange("C1", "accepted")
    (tmp_path / "mgrf-outlines-1").mkdir()
    assert "Press Outlines" in export("dicomButton")
    assert export("outlinesButton") == "Saved 2 files in mgrf-outlines-2."
    assert len(list((tmp_path / "mgrf-outlines-2").glob("*.seg.nrrd"))) == 2
