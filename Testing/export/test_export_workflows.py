from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import Dataset, dcmread

from export_samples import LOWER, SHIFT, VALUES, ball, nodules, pair_of, slices_of
from mgrf_registration import (
    InputError,
    NotDicom,
    WouldOverwrite,
    add_to_result,
    export_dicom,
    export_study_dicom,
    export_study_outlines,
    write_result,
)
from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.api.study import study_of
from mgrf_registration.api.study_nodules import Histories
from mgrf_registration.chest.scan import Scan
from mgrf_registration.cli.main import main
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.study.history import Entry, History
from sample_files import contents, write_dicom


def with_baseline(pair, scan):
    return replace(pair, records=[ScanRecord.of("baseline", scan), pair.records[1]])


def stored(pair, folder):
    write_result(pair, folder)
    add_to_result(pair, folder, nodules=nodules())
    return str(folder)


def test_the_command_exports_once_into_a_folder_and_keeps_the_users_files(pair, tmp_path, capsys):
    out = tmp_path / "dicom"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    command = ["export", stored(pair, tmp_path / "result"), "--dicom", str(out), "--images", "registered"]
    assert main(command) == 0
    assert "registered (14 slices, warped" in capsys.readouterr().out
    before = contents(out)
    assert len(before) == 1 + 4 + 1 + 14
    assert main(command) == 2
    assert "replaces nothing. Choose another folder" in capsys.readouterr().err
    assert contents(out) == before


def test_scans_that_were_not_dicom_get_outlines_as_seg_nrrd(pair, tmp_path, capsys):
    write_volume(pair.scans[0].volume, tmp_path / "baseline.nrrd")
    folder = stored(with_baseline(pair, read_scan(tmp_path / "baseline.nrrd")), tmp_path / "result")
    assert main(["export", folder, "--dicom", str(tmp_path / "dicom")]) == 2
    assert "baseline scan was not read from DICOM" in capsys.readouterr().err
    assert not (tmp_path / "dicom").exists()
    assert main(["export", folder]) == main(["export", folder]) == 0
    assert main(["export", folder, "--outlines", str(tmp_path / "outlines")]) == 0
    image = sitk.ReadImage(tmp_path / "result" / "followup-nodules.seg.nrrd")
    assert [image.GetMetaData(f"Segment{n}_Layer") for n in range(3)] == ["0", "1", "0"]
    solid = np.argwhere(sitk.GetArrayFromImage(image)[..., 1] == int(image.GetMetaData("Segment1_LabelValue")))
    figures = nodules().nodules[0].followup.figures
    assert len(solid) * np.prod(image.GetSpacing()) == pytest.approx(figures.solid_mm3, abs=0.6)
    centre = image.TransformContinuousIndexToPhysicalPoint(solid.mean(axis=0)[::-1].tolist())
    assert centre == pytest.approx(LOWER + SHIFT, abs=0.15)
    add_to_result(pair, folder, nodules=FollowedNodules(nodules().nodules[1:], 100))
    assert main(["export", folder]) == 0
    assert [path.name for path in (tmp_path / "result").glob("*.seg.nrrd")] == ["followup-nodules.seg.nrrd"]


@pytest.mark.parametrize(
    ("tags", "why"),
    [
        ({"PatientID": "P-18"}, "different patient IDs"),
        ({"PatientID": ""}, "different patient IDs"),
        ({"StudyInstanceUID": ""}, "no Study Instance UID"),
        ({"Modality": "MR"}, "not CT"),
    ],
)
def test_scans_that_cannot_be_referred_to_are_refused(result, tmp_path, tags, why):
    pair = pair_of(result, tmp_path, followup=slices_of("followup", **tags))
    with pytest.raises(InputError, match=why) as refusal:
        export_dicom(pair, tmp_path / "out", nodules=nodules())
    assert "P-1" not in str(refusal.value)
    assert not (tmp_path / "out").exists()


def test_a_failed_result_is_refused_and_a_doubtful_one_is_marked(pair, tmp_path):
    failed, doubtful = (
        replace(pair, quality=replace(pair.quality, verdict=verdict, reasons=["A lobe is off."]))
        for verdict in (Verdict.FAILED, Verdict.CHECK)
    )
    with pytest.raises(InputError, match=r"failed.*A lobe is off"):
        export_dicom(failed, tmp_path, nodules=nodules())
    export_dicom(doubtful, tmp_path, nodules=nodules(), images=["registered"])
    made = dcmread(tmp_path / "registered" / "0001.dcm")
    assert made.SeriesDescription.endswith("(CHECK)")
    assert "A lobe is off" in made.ImageComments
    assert b"Alignment: check. A lobe is off" in (tmp_path / "followup-measurements.dcm").read_bytes()


def test_odd_headers_and_labels_stay_as_they_are(result, tmp_path):
    other = Dataset()
    other.PatientID = "Ærø-5"
    odd = {"PatientSex": "U", "PatientBirthDate": "00000000", "OtherPatientIDsSequence": [other]}
    pair = pair_of(result, tmp_path, slices_of("baseline", **odd))
    nodule = replace(nodules().nodules[0], label="右\\上葉\n" + "=1+1" * 20)
    export_dicom(pair, tmp_path / "out", nodules=FollowedNodules([nodule, nodule], 100), images=())
    made = dcmread(tmp_path / "out" / "baseline-outlines.dcm")
    assert (made.PatientSex, made.PatientBirthDate) == ("U", "00000000")
    assert made.OtherPatientIDsSequence[0].PatientID == "Ærø-5"
    assert made.SegmentSequence[0].TrackingID == "右\\上葉 " + "=1+1" * 20
    assert made.SegmentSequence[1].SegmentLabel.endswith(" solid part")
    assert len({segment.TrackingUID for segment in made.SegmentSequence}) == 4


def test_a_scan_that_another_program_read_must_lie_where_its_files_say(pair, tmp_path):
    files, volume = [sorted(record.places[0].iterdir()) for record in pair.records], pair.scans[0].volume
    turned = with_baseline(pair, Scan(volume.crop((slice(None, None, -1), slice(None), slice(None)))))
    export_dicom(turned, tmp_path / "out", files=files, images=["registered"])
    assert np.array_equal(dcmread(tmp_path / "out" / "registered" / "0001.dcm").pixel_array, volume.array[0])
    moved = with_baseline(pair, Scan(Volume(volume.array, replace(volume.grid, origin=volume.grid.origin + 0.6))))
    with pytest.raises(InputError, match="moved, transformed"):
        export_dicom(moved, tmp_path / "moved", files=files)
    with pytest.raises(NotDicom, match="follow-up"):
        export_dicom(pair, tmp_path / "none", files=[files[0], []])


def test_nothing_is_left_if_the_disk_fills_and_nothing_is_put_among_the_scans(pair, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="folder of its own"):
        export_dicom(pair, pair.records[0].places[0], nodules=nodules())
    (tmp_path / "subtraction").write_text("mine")
    with pytest.raises(WouldOverwrite):
        export_dicom(pair, tmp_path, nodules=nodules(), images=())
    save = Dataset.save_as

    def save_until_full(made, path, **options):
        if path.name == "0005.dcm":
            raise OSError(28, "No space left on device")
        save(made, path, **options)

    monkeypatch.setattr(Dataset, "save_as", save_until_full)
    with pytest.raises(OSError, match="No space"):
        export_dicom(pair, tmp_path / "new" / "out", nodules=nodules())
    assert [path.name for path in tmp_path.iterdir()] == ["subtraction"]


def test_a_study_links_a_nodule_over_all_its_dates(pair, tmp_path):
    write_dicom(slices_of("followup", Volume(VALUES + 1, pair.grids[1]), StudyDate="20220101"), tmp_path / "third")
    scans = [*pair.scans, read_scan(tmp_path / "third")]
    study = study_of(scans, {(0, 1): pair, (1, 2): pair})
    sightings = [ball(LOWER, 3), ball(LOWER + SHIFT, 3.5), ball(LOWER + SHIFT, 4.5)]
    entries = tuple(map(Entry, study.dates, sightings, (scan.info for scan in scans)))
    histories = Histories([History("N1", entries)])
    export_study_dicom(study, tmp_path / "out", histories=histories, images=["registered"])
    outlines = [dcmread(tmp_path / "out" / f"{day}-outlines.dcm") for day in study.dates]
    assert [one.StudyDate for one in outlines] == ["20210301", "20210609", "20220101"]
    assert len({one.SegmentSequence[0].TrackingUID for one in outlines}) == 1
    assert b"Change: growth" in (tmp_path / "out" / "2022-01-01-measurements.dcm").read_bytes()
    last = dcmread(tmp_path / "out" / "registered-2021-06-09-2022-01-01" / "0001.dcm")
    assert (last.FrameOfReferenceUID, last.StudyDate) == (outlines[1].FrameOfReferenceUID, "20220101")
    names = [path.name for path in export_study_outlines(study, tmp_path / "out", histories)]
    assert names == [f"{day}-nodules.seg.nrrd" for day in study.dates]
