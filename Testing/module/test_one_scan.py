"""Nodules on one scan or before a registration, and their solid parts."""

from datetime import date

import numpy as np
import pytest
import slicer

from host.measures import linear_node, rows_of
from mgrf_registration import measure_nodule
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.nodules.sightings import drawn_sighting
from mgrf_registration.phantom.lesions import add_nodule
from MGRFRegistrationLib.scene.coordinates import to_ras
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.outlines import SEGMENT_ID, SOLID_ID, is_same_outline, mask_in
from MGRFRegistrationLib.scene.scan_info import add_scan_node

GRID = Grid((48, 48, 48), np.array([10.0, 20, 30]), np.eye(3)[::-1])
CENTRE = GRID.to_lps(np.full(3, 23.5))


def lung_with(*balls, **info):
    """Balls of a volume and a density, beside some chest wall."""
    volume = Volume(np.random.default_rng(0).normal(-860, 20, GRID.shape).astype(np.float32), GRID)
    volume.array[:, :8] += 900
    for mm3, hu in balls:
        add_nodule(volume, CENTRE, mm3, hu=hu, proportions=(1, 1, 1))
    return Scan(volume, ScanInfo(**info))


def within(radius_mm):
    return lambda lps: np.linalg.norm(lps - CENTRE, axis=-1) < radius_mm


def ball(radius_mm):
    return Volume(within(radius_mm)(GRID.to_lps(np.moveaxis(np.indices(GRID.shape), 0, -1))), GRID)


def drawn(scan, solid_radius_mm):
    return drawn_sighting(CtScan.of(scan), ball(8), ball(solid_radius_mm))


def figures(review):
    return Nodules(review).by_key()[1].baseline.figures


def test_the_logic_measures_as_the_api_does_with_the_scans_protocol(desktop):
    scan = lung_with((520, 30), slice_thickness_mm=3)
    node, logic = add_scan_node(scan, "crop"), desktop.widget.logic
    found = logic.measureNodule(node, to_ras(CENTRE))
    assert found.volume_mm3 == pytest.approx(measure_nodule(scan, CENTRE).volume_mm3)
    assert (found.slice_mm, "Thick slices" in found.notes[0]) == (3, True)
    assert logic.measureNodule(node, to_ras(CENTRE + 500)) is None


def test_a_nodule_of_one_scan_is_kept_when_a_follow_up_comes_and_when_they_are_swapped(desktop, review):
    later = add_scan_node(lung_with((520, 30), scan_date=date(2024, 6, 1)), "later")
    desktop.choose("baselineSelector", later)
    assert desktop.control("addNoduleButton").enabled
    mm3 = desktop.widget.logic.followNodule(to_ras(CENTRE)).baseline.figures.volume_mm3
    assert mm3 == pytest.approx(520, rel=0.15)
    assert rows_of(desktop.control("nodulesTable")) == [["N1", "one scan only", f"{mm3:.0f} → -", ""]]
    desktop.choose("followupSelector", add_scan_node(lung_with(scan_date=date(2024, 1, 1)), "earlier"))
    desktop.click("swapScansButton")
    assert rows_of(desktop.control("nodulesTable")) == [["N1", "one scan only", f"- → {mm3:.0f}", ""]]
    later.SetAndObserveTransformNodeID(linear_node(shift=(0, 0, 9)).GetID())
    slicer.app.processEvents()
    assert "moved or changed" in desktop.control("nodulesStatus").text
    assert not desktop.control("addNoduleButton").enabled


def test_clicks_before_the_registration_are_matched_by_it(desktop, scans, give_result, phantom, phantom_result):
    logic, truth = desktop.widget.logic, phantom.nodules[0]
    logic.followNodule(to_ras(truth.baseline_lps))
    logic.followNodule(to_ras(truth.followup_lps), "followup")
    assert "Press Register" in desktop.control("findingNote").text
    give_result(phantom_result)
    assert [row[:2] for row in rows_of(desktop.control("nodulesTable"))] == [["N1", "growth"]]


def test_a_solid_part_is_a_second_segment_that_the_reader_can_draw(desktop, review, editor, tmp_path):
    scan, nodules = lung_with((2145, -550), (268, 30)), Nodules(review)
    review.scans.choose(add_scan_node(scan, "scan"), None)
    nodules.add([Nodule("", drawn(scan, 0), Sighting(None, gap=Gap.NOT_SOUGHT))])
    node, whole = nodules.segments.node(1, "baseline"), figures(review).volume_mm3
    assert (node.GetSegmentation().GetSegmentIDs(), mask_in(node, SOLID_ID)) == ((SEGMENT_ID, SOLID_ID), None)

    desktop.click("editBaselineButton")
    editor.paint(lambda lps: lps[:, 0] > CENTRE[0] + 6, "Remove")
    trimmed = nodules.by_key()[1].baseline
    assert trimmed.figures.volume_mm3 < whole
    assert trimmed.figures.solid_mm > 4, "the network finds the core"
    assert is_same_outline(mask_in(node, SOLID_ID), trimmed.solid)

    editor.setCurrentSegmentID(SOLID_ID)
    editor.paint(within(5), "Set")
    assert figures(review).volume_mm3 == pytest.approx(trimmed.figures.volume_mm3, rel=0.03)
    editor.setCurrentSegmentID(SEGMENT_ID)
    editor.paint(lambda lps: lps[:, 0] < CENTRE[0] - 6, "Remove")
    desktop.widget.enter()
    assert (figures(review).texture, figures(review).solid_mm3) == ("part-solid", pytest.approx(524, rel=0.06))

    before = desktop.widget.logic.noduleRecords()
    desktop.save_scene(tmp_path / "scene.mrb")
    desktop.close_scene()
    desktop.load_scene(tmp_path / "scene.mrb")
    assert desktop.widget.logic.noduleRecords() == before


def test_a_growing_solid_part_leads_though_the_whole_is_unchanged(desktop, review):
    scans = [lung_with(scan_date=date(2024, month, 1)) for month in (1, 7)]
    review.scans.choose(*map(add_scan_node, scans, "ab"))
    Nodules(review).add([Nodule("", drawn(scans[0], 2.5), drawn(scans[1], 5))])
    assert rows_of(desktop.control("nodulesTable"))[0][1::2] == ["growth", "+0 %"]
    assert desktop.control("findingNote").text.startswith("Growth of the solid part")
    assert "uncertainty" in desktop.control("findingNote").text
    assert desktop.control("noduleFlags").text.splitlines() == [
        "BTS 2015: not applicable: subsolid",
        "Lung-RADS 2022: growth of the solid part",
    ]
    (solid,) = [row for row in rows_of(desktop.control("figuresTable")) if row[0] == "Solid part, mm"]
    assert list(map(float, solid[1:])) == pytest.approx([5, 10, 5], abs=1)


def test_a_solid_nodule_that_is_corrected_to_part_solid_gets_a_segment_to_draw_in(desktop, review, editor):
    scan, nodules = lung_with((2145, 30)), Nodules(review)
    review.scans.choose(add_scan_node(scan, "scan"), None)
    nodules.add([Nodule("", drawn(scan, 8), Sighting(None, gap=Gap.NOT_SOUGHT))])
    assert nodules.segments.node(1, "baseline").GetSegmentation().GetSegmentIDs() == (SEGMENT_ID,)
    desktop.choose("textureBox", "Part-solid")
    desktop.click("editBaselineButton")
    editor.setCurrentSegmentID(SOLID_ID)
    editor.paint(within(5), "Add")
    desktop.widget.enter()
    assert (figures(review).volume_mm3, figures(review).solid_mm3) == pytest.approx((2145, 524), rel=0.06)
