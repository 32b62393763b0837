"""Exports, the transform in Slicer's own hands, saved scenes and result folders."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
import slicer

from host.measures import linear_node, rows_of, through, tilt_node
from mgrf_registration.api.registered import with_scans
from mgrf_registration.api.results import write_result
from mgrf_registration.api.warping import warped_volume
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.geometry.resample import sample
from mgrf_registration.landmarks.landmark import LandmarkPair
from mgrf_registration.store.scan_records import ScanRecord
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.volumes import PlacedImage, add_volume_node
from sample_files import dicom_slices, write_dicom


def export(desktop, button):
    before = set(slicer.util.getNodesByClass("vtkMRMLVolumeNode"))
    desktop.click(button)
    desktop.wait_until(lambda: desktop.control(button).enabled)
    added = set(slicer.util.getNodesByClass("vtkMRMLVolumeNode")) - before
    assert all(node.GetSaveWithScene() and not node.GetParentTransformNode() for node in added)
    return {node.GetName(): PlacedImage.of(node).volume for node in added}


def test_the_warped_scan_masks_and_maps_become_ordinary_nodes(registered, phantom, phantom_result):
    (warped,) = export(registered, "warpedButton").values()
    assert np.allclose(warped.grid.corners(), phantom.baseline.grid.corners())
    assert np.abs(warped.array - warped_volume(phantom_result).array).max() <= 1
    mask = export(registered, "masksButton")["Simulated follow-up lungs"]
    assert np.median(phantom.followup.array[mask.array > 0]) < -700
    maps = export(registered, "mapsButton")
    assert len(maps) == 5
    assert 1 < np.nanmedian(maps["Simulated baseline Local volume change"].array) < 1.3


def test_the_transform_saved_reloaded_inverted_and_hardened_reproduces_our_result(
    registered, review, scans, phantom, tmp_path
):
    result, node, points, path = (
        review.alignment.result,
        review.alignment.state.transform_node,
        phantom.baseline_points,
        tmp_path / "t.h5",
    )
    expected, storage = result.transform(points), node.CreateDefaultStorageNode()
    storage.UnRegister(None)
    storage.SetFileName(str(path))
    assert storage.WriteData(node)
    assert np.allclose(
        [sitk.ReadTransform(str(path)).TransformPoint(p) for p in points[:5].tolist()], expected[:5], atol=1e-3
    )
    reloaded = slicer.modules.transforms.logic().AddTransform(str(path), registered.scene)
    assert np.allclose(through(reloaded.GetTransformFromParent(), points), expected, atol=1e-3)

    node.Inverse()
    assert np.allclose(through(node.GetTransformFromParent(), expected), points, atol=0.02)
    shown = registered.scene.GetNodeByID(registered.views["Red"].layers.GetForegroundVolumeID())
    assert np.allclose(through(shown.GetParentTransformNode().GetTransformFromParent(), points), expected, atol=0.1)

    ours = warped_volume(with_scans(result, phantom.baseline, phantom.followup))
    scans[1].SetAndObserveTransformNodeID(reloaded.GetID())
    scans[1].HardenTransform()
    hardened = PlacedImage.of(scans[1]).volume
    inside = hardened.grid.points()[20:-20:3, 20:-20:3, 20:-20:3]
    assert np.abs(sample(hardened, inside) - sample(phantom.followup, result.transform(inside))).max() < 2
    assert np.median(np.abs(sample(hardened, inside) - sample(ours, inside))) < 10
    assert "moved or changed" in review.alignment.why_no_result()


@pytest.mark.parametrize("is_module_open", [True, False])
def test_a_saved_scene_reopens_with_result_pairs_and_settings(
    registered, review, scans, give_result, phantom, phantom_result, tmp_path, is_module_open
):
    desktop, landmarks, points = registered, Landmarks(review), phantom.baseline_points
    scans[0].SetAndObserveTransformNodeID(linear_node(shift=(0, 0, 0.25)).GetID())
    give_result(phantom_result)
    start, end = tuple(points[0].tolist()), tuple(phantom.followup_points[0].tolist())
    landmarks.add(
        [
            LandmarkPair('"é" & <b>', start, end),
            LandmarkPair("g", start, end, guide=True),
            LandmarkPair("", start, None),
        ]
    )
    desktop.control("tileSlider").value = 21
    desktop.choose("metricBox", "Normalised")
    desktop.choose("modeBox", "Two colours")
    desktop.press("2")
    rows, picture = rows_of(desktop.control("pairsTable")), desktop.views["Red"].picture()
    desktop.save_scene(tmp_path / "review.mrb")
    desktop.close_scene()
    if not is_module_open:
        desktop.close_module()
    desktop.scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "takes the first ID")
    desktop.load_scene(tmp_path / "review.mrb")
    if not is_module_open:
        assert len(slicer.util.getNodesByClass("vtkMRMLVolumeNode")) == 3
        review = desktop.open_module().logic.review

    assert np.array_equal(review.alignment.result.transform(points), phantom_result.transform(points))
    assert np.allclose(
        through(review.alignment.state.transform_node.GetTransformFromParent(), points),
        review.alignment.result.transform(points),
        atol=1e-3,
    )
    assert rows_of(desktop.control("pairsTable")) == rows
    assert desktop.control("affineButton").checked
    assert (desktop.control("tileSlider").value, desktop.control("metricBox").currentText[:4]) == (21, "Norm")
    assert np.abs(desktop.views["Red"].picture().astype(int) - picture).mean() < 0.5
    assert Landmarks(review).add([LandmarkPair("", start, end)]) == [4]


def test_a_result_survives_saving_scans_that_are_left_handed_sheared_or_bent(
    desktop, review, phantom, give_result, phantom_result, tmp_path
):
    flipped = phantom.baseline.crop((slice(None, None, -1), slice(None), slice(None)))
    sheared = replace(flipped.grid, steps=flipped.grid.steps + np.array([[0, 0.5, 0], [0, 0, 0], [0, 0, 0]]))
    review.scans.node("followup").SetAndObserveTransformNodeID(tilt_node(phantom.followup.grid).GetID())
    review.scans.choose(add_volume_node(replace(flipped, grid=sheared), "tilted"), review.scans.node("followup"))
    give_result(phantom_result)
    desktop.save_scene(tmp_path / "review.mrb")
    desktop.close_scene()
    desktop.load_scene(tmp_path / "review.mrb")
    assert review.alignment.why_no_result() == ""


def test_a_scene_from_a_newer_release_is_refused_and_left_alone(registered, review):
    review.record.SetParameter("formatVersion", str(store.FORMAT_VERSION + 1))
    packed = review.record.GetParameter("result")
    slicer.app.processEvents()
    assert "newer MGRFRegistration" in registered.control("registerStatus").text
    assert not registered.control("registerButton").enabled
    assert review.record.GetParameter("result") == packed


def test_a_result_folder_opens_for_review_even_after_its_scans_moved(
    desktop, review, phantom, phantom_result, tmp_path
):
    (tmp_path / "scans").mkdir()
    paths = [tmp_path / "scans" / "baseline.nrrd", tmp_path / "scans" / "followup"]
    write_volume(phantom.baseline, paths[0])
    write_dicom(dicom_slices(phantom.followup, ConvolutionKernel="B30f"), paths[1])
    baseline, followup = map(read_scan, paths)
    result = replace(phantom_result, baseline_info=baseline.info, followup_info=followup.info)
    write_result(
        replace(result, records=list(map(ScanRecord.of, store.SIDES, (baseline, followup)))), tmp_path / "case 7"
    )
    moved = shutil.move(tmp_path / "scans", tmp_path / "archive")

    def finish(button, *answers):
        desktop.answer_file_dialogs(*answers)
        desktop.click(button)
        desktop.wait_until(lambda: desktop.control("openButton").enabled)
        return desktop.control("scansStatus").text

    assert "not a result folder" in finish("openButton", tmp_path)
    assert not desktop.control("locateButton").visible
    assert "no longer at" in finish("openButton", tmp_path / "case 7")
    assert "baseline" in desktop.control("locateButton").text
    finish("locateButton", moved / "baseline.nrrd")
    assert "follow-up" in desktop.control("locateButton").text
    assert finish("locateButton", sorted((moved / "followup").iterdir())[7]) == ""
    assert "B30f" in desktop.control("followupSelector").currentText
    assert review.scans.name("followup") == "case 7 follow-up"
    assert desktop.control("verdictNote").text.startswith("Good")
    points = phantom.baseline_points
    assert np.allclose(review.alignment.result.transform(points), phantom_result.transform(points), atol=1e-4)
