"""How scans are listed and offered, and what is shown of their dates and protocols."""

from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest
import slicer

from host.measures import load_dicom, rows_of
from host.pythonqt import unwrap
from mgrf_registration import InputError
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.formats.dicom.stacks import WARPED_TYPE
from mgrf_registration.formats.scans import read_scan
from MGRFRegistrationLib.scene.dates import days_apart
from MGRFRegistrationLib.scene.scan_info import add_scan_node, scan_info_of
from MGRFRegistrationLib.scene.volumes import add_volume_node
from sample_files import dicom_slices, noise_volume, write_dicom

JANUARY, MARCH, JUNE = date(2021, 1, 5), date(2021, 3, 1), date(2021, 6, 1)


def add(name, day=None, **info):
    return add_scan_node(Scan(noise_volume(), ScanInfo(scan_date=day, **info)), name)


def listed(desktop):
    slicer.app.processEvents()
    box = desktop.control("baselineSelector")
    return [box.itemText(index) for index in range(1, box.count)]


def type_date(desktop, side, text):
    desktop.control(f"{side}DateBox").text = text
    unwrap(desktop.control(f"{side}DateBox")).editingFinished.emit()


def test_scans_are_listed_by_date_with_their_protocol_and_the_last_two_days_are_offered(desktop, review):
    protocol = {"series_number": "3", "series_description": "Recon 2", "kernel": "LUNG"}
    add("thick", JUNE, slice_thickness_mm=5, **protocol)
    latest = add("thin", JUNE, slice_thickness_mm=1.25, **protocol)
    undated = add("from a file")
    add("first", JANUARY)
    middle = add("second", MARCH)
    assert listed(desktop) == [
        "2021-01-05 · first",
        "2021-03-01 · second",
        "2021-06-01 · 5 mm · LUNG · #3 Recon 2",
        "2021-06-01 · 1.25 mm · LUNG · #3 Recon 2",
        "from a file",
    ]
    assert review.scans.nodes == [middle, latest]
    undated.SetName("renamed")
    assert listed(desktop)[-1] == "renamed"


def test_two_series_of_one_day_a_mask_or_several_patients_are_not_offered_as_a_pair(desktop, review):
    add("one", JUNE, patient_id="A", series_description="Chest")
    mask = add_volume_node(noise_volume().with_array(np.ones((8, 12, 16), np.float32)), "mask")
    assert (len(listed(desktop)), review.scans.nodes) == (2, [None, None])
    desktop.scene.RemoveNode(mask)
    add("two", JUNE, patient_id="A", series_description="Chest")
    assert listed(desktop) == ["2021-06-01 · Chest · one", "2021-06-01 · Chest · two"]
    add("three", MARCH, patient_id="B")
    assert listed(desktop)[-1] == "B · 2021-03-01 · three"
    assert review.scans.nodes == [None, None]


@pytest.mark.parametrize("through_database", [True, False])
def test_a_dicom_scan_has_the_commands_date_and_protocol_even_in_a_scene_moved_elsewhere(
    desktop, tmp_path, monkeypatch, through_database
):
    tags = {"AcquisitionDate": "20200129", "SeriesDate": "20200203", "SliceThickness": 5, "ConvolutionKernel": "B70f"}
    write_dicom(dicom_slices(noise_volume(), PatientID="MRN1", **tags), tmp_path / "series")
    if through_database:
        node, file = add_volume_node(noise_volume(), "series"), str(next((tmp_path / "series").iterdir()))
        node.SetAttribute("DICOM.instanceUIDs", "1.2 1.3")
        database = SimpleNamespace(isOpen=True, fileForInstance=lambda uid: file if uid == "1.2" else "")
        monkeypatch.setattr(slicer, "dicomDatabase", database, raising=False)
    else:
        node = load_dicom(tmp_path / "series")

    def facts(info):
        return info.scan_date, info.slice_thickness_mm, info.kernel, info.contrast

    expected = facts(read_scan(tmp_path / "series").info)
    assert facts(scan_info_of(node)) == expected == (date(2020, 1, 29), 5, "B70f", False)
    assert not any("MRN1" in node.GetAttribute(name) for name in node.GetAttributeNames())
    desktop.save_scene(tmp_path / "scene.mrb")
    desktop.close_scene()
    (tmp_path / "series").rename(tmp_path / "elsewhere")
    desktop.load_scene(tmp_path / "scene.mrb")
    assert facts(scan_info_of(desktop.scene.GetFirstNodeByClass("vtkMRMLScalarVolumeNode"))) == expected


def test_protocols_are_compared(desktop):
    add("a", JANUARY, slice_thickness_mm=1, kernel="B30f", contrast=False)
    add("b", MARCH, slice_thickness_mm=5, kernel="B30f", contrast=True)
    slicer.app.processEvents()
    table = desktop.control("protocolTable")
    assert rows_of(table)[:3] == [["Thickness", "1 mm", "5 mm"], ["Kernel", "B30f", "B30f"], ["Contrast", "no", "yes"]]
    assert [bool(table.item(row, 1).background().style()) for row in range(3)] == [True, False, True]
    assert "measured size" in desktop.control("protocolNote").text


def test_typed_dates_cannot_hide_that_the_scans_are_swapped(desktop, review):
    review.scans.choose(add("later", JUNE), add("earlier", MARCH))
    assert "swapped" in desktop.control("datesNote").text
    type_date(desktop, "followup", "2021-12-01")
    assert "Swap the scans" in desktop.messages.pop()
    assert (desktop.control("followupDateBox").text, days_apart(review)) == ("2021-03-01", -92)
    desktop.click("swapScansButton")
    type_date(desktop, "followup", "2021-06-02")
    assert desktop.control("datesNote").text == "93 days apart. 2021-06-02 was typed in place of 2021-06-01."


def test_a_removed_date_is_said_to_be_missing(desktop, review):
    review.scans.choose(add("a", date_was_removed=True), add("b", MARCH))
    assert desktop.control("datesNote").text.startswith("A date was removed")
    type_date(desktop, "baseline", "2021-01-05")
    assert desktop.control("datesNote").text == "55 days apart."


def test_our_warped_series_is_neither_listed_nor_measured_when_it_comes_back_as_dicom(desktop, review, tmp_path):
    write_dicom(dicom_slices(noise_volume(), ImageType=["DERIVED", "SECONDARY", "AXIAL", WARPED_TYPE]), tmp_path / "w")
    node = load_dicom(tmp_path / "w")
    assert listed(desktop) == []
    review.scans.choose(node, None)
    for measure in (desktop.widget.logic.followNodule, lambda ras: desktop.widget.logic.measureNodule(node, ras)):
        with pytest.raises(InputError, match="is no scan"):
            measure([0, 0, 0])
