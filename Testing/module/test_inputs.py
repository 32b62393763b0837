"""Scans and masks as Slicer holds them: under transforms, as segmentations, and from DICOM."""

from datetime import date

import numpy as np
import pytest
import slicer
import vtk
from scipy.ndimage import gaussian_filter

from host.measures import FLIP, linear_node, load_volume, mean_error, register, through, tilt_node
from mgrf_registration import InputError
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample, sample
from mgrf_registration.geometry.volume import Volume
from MGRFRegistrationLib.scene.masks import lung_mask_in
from MGRFRegistrationLib.scene.registration import Registration
from MGRFRegistrationLib.scene.scan_info import scan_info_of
from MGRFRegistrationLib.scene.volumes import PlacedImage, add_volume_node


def bent_node(volume):
    """A thin-plate warp that moves the middle by 12 mm, and the whole by 30."""
    corners = volume.grid.corners() * FLIP
    start = np.vstack([corners, corners.mean(axis=0)])
    end = start + np.vstack([np.zeros((8, 3)), [9, -8, 0]]) + [30, 0, 0]
    warp = vtk.vtkThinPlateSplineTransform()
    warp.SetBasisToR()
    for setter, points in ((warp.SetSourceLandmarks, start), (warp.SetTargetLandmarks, end)):
        landmarks = vtk.vtkPoints()
        for point in points:
            landmarks.InsertNextPoint(point)
        setter(landmarks)
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTransformNode")
    node.SetAndObserveTransformToParent(warp)
    return node


def test_slicers_reader_and_ours_give_the_same_oblique_volume(desktop, tmp_path):
    turn, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))
    grid = Grid((4, 5, 6), np.array([10.0, -20, 800]), turn * [[3], [1], [2]])
    write_volume(Volume(np.arange(120, dtype=np.int16).reshape(4, 5, 6), grid), tmp_path / "scan.nrrd")
    found = PlacedImage.of(load_volume(tmp_path / "scan.nrrd")).volume
    assert np.allclose(found.grid.to_lps(np.argwhere(found.array == 77)), grid.to_lps([2, 2, 5]), atol=1e-4)
    assert np.allclose(
        found.upright().grid.corners(), read_scan(tmp_path / "scan.nrrd").volume.upright().grid.corners()
    )


def test_scans_under_linear_and_bent_transforms_are_registered_as_displayed(desktop, scans, phantom, phantom_result):
    parents = [linear_node(degrees=10, shift=(800, 0, 0)), bent_node(phantom.followup)]
    for scan, parent in zip(scans, parents, strict=True):
        scan.SetAndObserveTransformNodeID(parent.GetID())
    logic, truth = desktop.widget.logic, (phantom.baseline_points, phantom.followup_points)
    logic.register(*scans)
    displayed = [through(parent.GetTransformToParent(), points) for parent, points in zip(parents, truth, strict=True)]
    clean_error = np.linalg.norm(phantom_result.transform(truth[0]) - truth[1], axis=1).mean()
    assert mean_error(logic.transformNode, *displayed) < clean_error + 0.2
    assert [scan.GetParentTransformNode() for scan in scans] == parents


def test_a_tilt_correction_is_applied_without_cutting_the_scan(desktop, phantom):
    grid = phantom.baseline.grid
    node, tilt = add_volume_node(Volume(grid.points()[..., 1].astype(np.float32), grid), "P"), tilt_node(grid)
    node.SetAndObserveTransformNodeID(tilt.GetID())
    stored = grid.crop((slice(None), slice(2, -2), slice(None))).corners()
    displayed = through(tilt.GetTransformToParent(), stored)
    assert np.abs(displayed - stored).max() > 50
    assert np.allclose(sample(PlacedImage.of(node).volume, displayed, fill=np.nan), stored[:, 1], atol=0.05)


def test_a_follow_up_under_our_own_result_gives_the_same_answer_again(desktop, review, scans, phantom):
    logic, own = desktop.widget.logic, linear_node(shift=(0, 25, 0))
    scans[1].SetAndObserveTransformNodeID(own.GetID())
    first, node = logic.register(*scans, stage="affine"), logic.transformNode
    own.SetAndObserveTransformNodeID(node.GetID())
    assert review.alignment.result is first
    second = logic.register(*scans, stage="affine")
    assert np.array_equal(first.transform(phantom.baseline_points), second.transform(phantom.baseline_points))
    assert (scans[1].GetParentTransformNode(), own.GetParentTransformNode(), logic.transformNode) == (own, node, node)
    desktop.press("D")
    unwarped = desktop.scene.GetNodeByID(desktop.views["Red+"].layers.GetBackgroundVolumeID())
    assert unwarped.GetParentTransformNode() is None
    assert np.allclose(unwarped.GetOrigin(), np.add(scans[1].GetOrigin(), (0, 25, 0)))


@pytest.fixture
def segmentation(desktop, phantom_result):
    """Two lungs and a liver, on a cropped and flipped grid of their own."""
    lungs = phantom_result.baseline_lungs
    lungs = lungs.crop(lungs.grid.box_around(lungs.nonzero_corners(), 8)).crop((slice(None, None, -1),) * 3)
    labels = lungs.array * np.where(lungs.grid.points()[..., 0] > lungs.grid.corners()[:, 0].mean(), 1, 2)
    labels[:2, :2, :2] = 3
    labelmap = add_volume_node(lungs.with_array(labels.astype(np.uint8)), "labels", "vtkMRMLLabelMapVolumeNode")
    node = desktop.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "organs")
    node.CreateDefaultDisplayNodes()
    slicer.modules.segmentations.logic().ImportLabelmapToSegmentationNode(labelmap, node)
    for index, name in enumerate(("lung_upper_lobe_left", "Right lung", "Right lobe of liver")):
        node.GetSegmentation().GetNthSegment(index).SetName(name)
    return node


def test_a_segmentation_gives_its_visible_lungs_where_they_are_displayed(segmentation, phantom_result):
    lungs = phantom_result.baseline_lungs
    assert np.array_equal(resample(lung_mask_in(segmentation), lungs.grid, fill=0).array > 0.5, lungs.array)
    segmentation.SetAndObserveTransformNodeID(linear_node(shift=(0, 0, 500)).GetID())
    segmentation.GetDisplayNode().SetSegmentVisibility(segmentation.GetSegmentation().GetNthSegmentID(0), False)
    inside = lungs.grid.points()[lungs.array]
    assert 0.3 < (sample(lung_mask_in(segmentation), np.add(inside, (0, 0, 500)), fill=0) > 0.5).mean() < 0.7
    segmentation.GetDisplayNode().SetAllSegmentsVisibility(False)
    with pytest.raises(InputError, match="organs has no visible segment"):
        lung_mask_in(segmentation)


def test_a_segmentation_is_used_and_an_empty_one_refused(desktop, review, scans, segmentation, phantom_result):
    empty = desktop.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "nothing")
    empty.GetSegmentation().AddEmptySegment("lung")
    desktop.choose("baselineMaskSelector", empty)
    desktop.click("registerButton")
    assert desktop.messages.pop() == "The lung mask nothing is empty."
    segmentation.GetSegmentation().GetNthSegment(0).SetName("heart")
    desktop.choose("baselineMaskSelector", segmentation)
    desktop.choose("lastStageBox", "Affine")
    register(desktop)
    used, whole = (
        each.array.sum() * each.grid.voxel_mm3
        for each in (review.alignment.result.baseline_lungs, phantom_result.baseline_lungs)
    )
    assert 0.3 < used / whole < 0.7


def test_a_soft_mask_is_cut_at_half(desktop, review, scans, phantom_result):
    lungs = phantom_result.baseline_lungs
    soft = gaussian_filter(lungs.array.astype(np.float32), 2)
    node = add_volume_node(lungs.with_array(soft), "probabilities")
    desktop.choose("baselineMaskSelector", node)
    assert np.array_equal(Registration(review).mask("baseline").array, soft >= 0.5)


def file_as_dicom(node, patient_id, study_uid, study_date):
    """Where the DICOM module's `addSeriesInSubjectHierarchy` puts these."""
    hierarchy, names = slicer.mrmlScene.GetSubjectHierarchyNode(), slicer.vtkMRMLSubjectHierarchyConstants
    series = hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)
    hierarchy.SetItemUID(series, names.GetDICOMUIDName(), f"{study_uid}.1")
    hierarchy.SetItemAttribute(series, "DICOM.SeriesDate", "")
    logic = slicer.vtkSlicerSubjectHierarchyModuleLogic
    logic.InsertDicomSeriesInHierarchy(hierarchy, patient_id, study_uid, f"{study_uid}.1")
    study = hierarchy.GetItemParent(series)
    hierarchy.SetItemAttribute(study, names.GetDICOMStudyDateAttributeName(), study_date)
    hierarchy.SetItemAttribute(study, names.GetDICOMStudyInstanceUIDAttributeName(), study_uid)
    hierarchy.SetItemAttribute(hierarchy.GetItemParent(study), names.GetDICOMPatientIDAttributeName(), patient_id)
    return node


def test_dicom_dates_order_the_scans_and_differing_patients_are_named(desktop, review, phantom):
    later = file_as_dicom(add_volume_node(phantom.followup, "later"), "ID-one", "1.2", "20210301")
    earlier = file_as_dicom(add_volume_node(phantom.baseline, "earlier"), "ID-two", "1.3", "20210101")
    slicer.app.processEvents()
    assert review.scans.nodes == [earlier, later]
    assert desktop.control("datesNote").text == "59 days apart."
    review.scans.choose(later, earlier)
    assert "dated before the baseline" in desktop.control("datesNote").text
    desktop.choose("lastStageBox", "Affine")
    register(desktop)
    verdict = desktop.control("verdictNote").text
    assert verdict.startswith("Check")
    assert "patient ID" in desktop.control("reasonsNote").text
    assert "ID-one" not in desktop.control("reasonsNote").text
    assert "patient IDs differ" in desktop.control("protocolNote").text


def test_the_id_that_slicer_makes_up_is_not_a_patients(desktop, phantom):
    info = scan_info_of(file_as_dicom(add_volume_node(phantom.baseline, "anonymous"), "Patient-1.4", "1.4", "20200229"))
    assert (info.patient_id, info.scan_date) == (None, date(2020, 2, 29))
