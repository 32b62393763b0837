"""A study folder and DICOM scans, through the logic."""

import pytest
from pydicom import dcmread

from export_samples import LOWER, SHIFT, ball, pair_of
from host.measures import load_dicom
from mgrf_registration import InputError, write_study
from mgrf_registration.api.study import study_of
from mgrf_registration.api.study_nodules import Histories
from mgrf_registration.store.packed import pack_result
from mgrf_registration.study.history import Entry, History
from MGRFRegistrationLib.scene.registration import describe_inputs, keep_result
from MGRFRegistrationLib.scene.scan_info import scan_info_of, with_source


@pytest.fixture
def pair(phantom_result, tmp_path):
    return pair_of(phantom_result, tmp_path)


def test_a_study_folder_opens_with_its_histories_and_exports_them(desktop, pair, tmp_path):
    study, logic = study_of(pair.scans, {(0, 1): pair}), desktop.widget.logic
    sightings = [ball(LOWER, 3), ball(LOWER + SHIFT, 4)]
    entries = tuple(map(Entry, study.dates, sightings, (scan.info for scan in pair.scans)))
    histories = Histories([History("RLL", entries)])
    write_study(study, tmp_path / "study", histories=histories)
    logic.openResult(tmp_path / "study")
    assert logic.registerStudy(logic.review.scans.nodes[::-1]).dates == study.dates
    assert logic.noduleHistories().records() == histories.records()
    logic.exportDicom(tmp_path / "out", images=())
    assert dcmread(max((tmp_path / "out").glob("*-outlines.dcm"))).SegmentSequence[0].SegmentLabel == "RLL"


def test_scans_that_slicer_read_have_their_image_numbers_and_are_exported(desktop, review, pair, tmp_path):
    review.scans.choose(*(load_dicom(tmp_path / side) for side in ("baseline", "followup")))
    keep_result(review, pack_result(pair), describe_inputs(review, [], []))
    node = review.scans.node("baseline")

    def number():
        return with_source(review.scans.scan("baseline"), node).info.image_number_at(LOWER)

    assert number() == pair.baseline_info.image_number_at(LOWER) is not None
    with pytest.raises(InputError, match="database is not open"):
        desktop.widget.logic.exportDicom()
    desktop.widget.logic.exportDicom(tmp_path / "out", images=["registered"])
    assert dcmread(next((tmp_path / "out" / "registered").iterdir())).PatientID == scan_info_of(node).patient_id
    node.SetOrigin(*node.GetOrigin()[:2], node.GetOrigin()[2] + 9)
    assert number() is None
