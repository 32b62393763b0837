"""The logic's documented calls, against the engine's API on the same result."""

import numpy as np
import pytest
import SimpleITK as sitk
import slicer

from host.measures import tilt_node
from mgrf_registration import InputError
from mgrf_registration.api.evaluation import evaluate
from mgrf_registration.api.warping import warp_scan
from mgrf_registration.chest.scan import CoarsePart, Scan, ScanInfo
from MGRFRegistrationLib.scene.coordinates import to_ras
from MGRFRegistrationLib.scene.scan_info import add_scan_node
from MGRFRegistrationLib.scene.scan_list import listed_scans
from sample_files import noise_volume, write_points


@pytest.fixture
def logic(registered):
    return registered.widget.logic


@pytest.fixture
def point_files(phantom, tmp_path):
    paths = [tmp_path / "baseline.csv", tmp_path / "followup.csv"]
    write_points(phantom.baseline_points[:12], paths[0])
    write_points(phantom.followup_points[:12], paths[1])
    return paths


def test_imported_landmarks_give_the_errors_that_the_api_gives(logic, point_files, phantom_result):
    for _twice in range(2):
        logic.importLandmarks(*point_files)
    found, expected = logic.landmarkErrors(), evaluate(phantom_result, *point_files)
    assert len(found.pairs) == 12
    for stage, errors in expected.errors_mm.items():
        assert np.allclose(found.errors_mm[stage], errors, atol=1e-3)


def test_bare_columns_need_their_convention(logic, phantom, tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path, points in zip(paths, (phantom.baseline_points, phantom.followup_points), strict=True):
        np.savetxt(path, to_ras(points[:5]))
    with pytest.raises(InputError):
        logic.importLandmarks(*paths)
    logic.importLandmarks(*paths, convention="ras")
    assert np.allclose([pair.baseline for pair in logic.landmarkErrors().pairs], phantom.baseline_points[:5], atol=1e-3)


def test_the_warped_volume_is_the_apis_and_is_marked_as_not_for_measuring(logic, scans, phantom_result):
    node = logic.createWarpedVolume()
    expected = sitk.GetArrayFromImage(warp_scan(phantom_result))
    assert np.abs(slicer.util.arrayFromVolume(node) - expected).max() <= 1
    assert np.allclose(node.GetOrigin(), scans[0].GetOrigin())
    assert "not for measuring" in node.GetName()
    assert [scan.node for scan in listed_scans()] == scans


def test_the_report_names_the_patient_only_if_asked_and_overwrites_nothing_of_the_users(
    logic, scans, point_files, phantom, tmp_path
):
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    hierarchy.SetItemAttribute(hierarchy.GetItemByDataNode(scans[0]), "DICOM.PatientID", "MRN-4711")
    logic.importLandmarks(*point_files)
    logic.followNodule(to_ras(phantom.nodules[0].baseline_lps), label="RLL")
    page, own = tmp_path / "p1.html", tmp_path / "p1-nodules.csv"
    own.write_text("mine")
    with pytest.raises(InputError, match=own.name):
        logic.saveReport(page)
    assert (own.read_text(), page.exists()) == ("mine", False)
    own.unlink()
    for identify in (False, True):
        logic.saveReport(page, identify=identify)
        text = page.read_text("utf-8")
        assert ("MRN-4711" in text) == identify
        assert f"{logic.landmarkErrors().statistics('deformable').mean:.2f}" in text
    assert "RLL" in own.read_text("utf-8")


@pytest.mark.parametrize("call", [lambda logic: logic.createWarpedVolume(), lambda logic: logic.saveReport("r.html")])
def test_calls_that_need_a_result_say_so(desktop, scans, call):
    with pytest.raises(InputError, match="Register first"):
        call(desktop.widget.logic)


@pytest.mark.parametrize("by_its_reader", [True, False])
def test_points_in_voxels_are_refused_on_a_scan_that_was_resampled(desktop, review, tmp_path, by_its_reader):
    info = ScanInfo(coarse_parts=(CoarsePart((0, 0, 1), 0, 10, 5),) * by_its_reader)
    nodes = [add_scan_node(Scan(noise_volume(), info), name) for name in "ab"]
    if not by_its_reader:
        nodes[0].SetAndObserveTransformNodeID(tilt_node(noise_volume().grid).GetID())
    review.scans.choose(*nodes)
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in paths:
        path.write_text("2 3 4\n")
    with pytest.raises(InputError, match="voxel"):
        desktop.widget.logic.importLandmarks(*paths, convention="voxel0")
    desktop.widget.logic.importLandmarks(*paths, convention="lps")
