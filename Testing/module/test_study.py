"""Three scans: the phantom's two, and its follow-up again with one nodule larger."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import slicer

from host.measures import rows_of
from host.pythonqt import qt
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.phantom.lesions import add_nodule
from mgrf_registration.store.packed import pack_result
from MGRFRegistrationLib.scene.changes import Changes
from MGRFRegistrationLib.scene.coordinates import to_ras
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.scan_info import add_scan_node


@pytest.fixture
def logic(registered):
    return registered.widget.logic


@pytest.fixture
def third(logic, phantom):
    """The growing nodule has doubled again."""
    volume = phantom.followup.with_array(phantom.followup.array.copy())
    add_nodule(volume, phantom.nodules[0].followup_lps, 2 * phantom.nodules[0].followup_mm3)
    return add_scan_node(Scan(volume, ScanInfo(scan_date=date(2025, 1, 9))), "third")


@pytest.fixture
def study(logic, scans, third, phantom_result):
    confidence = phantom_result.quality.confidence
    quality = replace(phantom_result.quality, confidence=confidence.with_array(np.ones_like(confidence.array)))
    same = replace(
        phantom_result, transform=Transform.identity(), baseline_lungs=phantom_result.followup_lungs, quality=quality
    )
    logic.findings.study.set_scans([third, *scans])
    logic.findings.study.keep_results({(1, 2): pack_result(same)}, {})
    return [*scans, third]


def shown(desktop, name):
    desktop.widget.panel.frame.reveal(desktop.control(name))
    return desktop.control(name)


def volumes(logic):
    return [record["volumes_mm3"] for record in logic.noduleHistories().records()]


def test_a_later_scan_joins_with_one_button_and_what_was_there_is_reused(registered, review, logic, third, phantom):
    logic.followNodule(to_ras(phantom.nodules[0].baseline_lps), label="RUL")
    run_id, truth = review.alignment.run_id, phantom.nodules[0]
    assert [row[1] for row in rows_of(shown(registered, "studyTable"))] == ["2024-01-15", "2024-07-13", "2025-01-09"]
    registered.click("registerAllButton")
    registered.wait_until(lambda: not registered.control("cancelAllButton").visible)
    assert (registered.control("studyNote").text, review.alignment.run_id) == ("Good: all 3 scans are aligned.", run_id)
    expected = [truth.baseline_mm3, truth.followup_mm3, 2 * truth.followup_mm3]
    assert [float(row[2]) for row in rows_of(registered.control("historyTable"))] == pytest.approx(expected, rel=0.12)
    assert registered.control("historyBox").currentText.startswith("RUL: growth, doubles in")
    assert not registered.control("curveLabel").pixmap.isNull()
    registered.click_cell("historyTable", 2)
    assert (review.scans.node("followup"), review.alignment.result.verdict) == (third, "good")
    assert registered.views["Red+"].pixel_of(truth.followup_lps) == pytest.approx([200, 200, 0], abs=8)


def test_what_the_reader_does_in_any_pair_holds_in_all_and_in_a_saved_scene(
    registered, review, logic, study, editor, phantom, tmp_path
):
    growing, stable = phantom.nodules
    logic.followNodule(to_ras(stable.baseline_lps))
    review.scans.choose(*study[1:])
    logic.followNodule(to_ras(growing.followup_lps), "followup")
    whole = volumes(logic)[1]
    registered.click("editFollowupButton")
    editor.paint(lambda lps: lps[:, 0] > growing.followup_lps[0], "Remove")
    registered.widget.enter()
    registered.control("nodulesTable").item(1, 0).setText("halved")
    registered.choose("categoryBox", "4X")
    assert volumes(logic)[1][2] == pytest.approx(whole[2] / 2, rel=0.1)

    review.scans.choose(study[0], study[2])  # which were never registered with each other
    records = logic.noduleRecords()
    assert [(one["label"], one["reader_category"]) for one in records] == [("N1", None), ("halved", "4X")]
    assert [records[1]["baseline_mm3"], records[1]["followup_mm3"]] == volumes(logic)[1][::2]

    registered.click_cell("nodulesTable", 0)
    registered.click("deleteNoduleButton")
    before = logic.noduleHistories().records()
    registered.save_scene(tmp_path / "study.mrb")
    registered.close_scene()
    registered.load_scene(tmp_path / "study.mrb")
    assert logic.noduleHistories().records() == before
    review.scans.choose(*logic.findings.study.nodes[:2])
    assert [record["label"] for record in logic.noduleRecords()] == ["halved"]

    edited = volumes(logic)[0][2]
    for state, count in ((qt.Qt.Unchecked, 2), (qt.Qt.Checked, 3)):
        shown(registered, "studyTable").item(2, 0).setCheckState(state)
        assert len(volumes(logic)[0]) == count
    assert volumes(logic)[0][2] == edited
    assert "judge it again" in shown(registered, "categoryNote").text


def test_a_study_needs_one_date_for_each_scan(registered, logic, scans, phantom):
    add_scan_node(Scan(phantom.baseline), "undated")
    table = shown(registered, "studyTable")
    table.item(2, 0).setCheckState(qt.Qt.Checked)
    assert "none for undated" in registered.control("studyNote").text
    table.item(2, 1).setText("1/2/2023")
    assert ("year-month-day" in registered.messages.pop(), table.item(2, 1).text()) == (True, "")
    table.item(2, 1).setText("2023-02-01")
    assert [row[2] for row in rows_of(table)] == ["undated", "Simulated baseline", "Simulated follow-up"]
    assert registered.control("registerAllButton").enabled


def test_a_deleted_scan_takes_only_its_own_column(logic, study, phantom):
    logic.followNodule(to_ras(phantom.nodules[0].baseline_lps))
    assert "2025-01-09" in logic.dictationText()
    slicer.mrmlScene.RemoveNode(study[2])
    assert volumes(logic) == [
        pytest.approx([phantom.nodules[0].baseline_mm3, phantom.nodules[0].followup_mm3], rel=0.12)
    ]


def test_a_change_that_two_pairs_propose_is_one_nodule_and_only_its_own_pair_withdraws_it(
    registered, review, logic, study, found_changes
):
    first = found_changes.proposals[0]
    again = replace(first, nodule=replace(first.nodule, baseline=first.nodule.followup))
    for pair, proposal in ((review, first), (review.pair(*study[1:]), again)):
        Changes(pair, Nodules(pair)).keep(replace(found_changes, proposals=(proposal,)))
    assert shown(registered, "otherPairButton").text == "Go to 1 more, from 2024-07-13 to 2025-01-09"
    logic.decideChange("C1", "accepted")
    assert not registered.control("otherPairButton").visible
    review.scans.choose(*study[1:])
    assert rows_of(registered.control("changesTable"))[0][-1] == "in Nodules"
    for pair, count in ((study[1:], 1), (study[:2], 0)):
        review.scans.choose(*pair)
        logic.decideChange("C1", "rejected")
        assert len(volumes(logic)) == count
    logic.decideChange("C1", "accepted")
    review.scans.choose(*study[1:])
    registered.click("deleteNoduleButton")
    assert logic.findings.study_changes()[0, 1].accepted == []
