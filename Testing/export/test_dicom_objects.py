from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import dcmread

import export_samples as samples
from export_samples import GRID, LOWER, SHIFT, UPPER, VALUES, nodules, pair_of, slices_of, validator_errors
from mgrf_registration import InputError, export_dicom, read_nodules, read_result
from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import Nodule
from sample_files import multi_frame, write_dicom


@pytest.fixture(scope="module")
def out(pair, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    written = export_dicom(pair, folder, nodules=nodules(), images=["registered"])
    assert sorted(written) == sorted(path for path in folder.rglob("*") if path.is_file())
    return folder


def headers(pair, side):
    return [dcmread(path) for path in pair.records[side].places[0].iterdir()]


def test_the_validator_finds_no_error(out):
    for path in [*out.glob("*.dcm"), out / "registered" / "0001.dcm"]:
        assert validator_errors(path) == [], path.name


def test_dcmqi_reads_the_outlines_in_place_and_at_their_size(out, tmp_path):
    found = samples.segments_by_dcmqi(out / "followup-outlines.dcm", tmp_path / "segments")
    growing, new = (nodule.followup.figures for nodule in nodules().nodules)
    expected = {
        "Rundherd ä": (LOWER, growing.volume_mm3),
        "Rundherd ä solid part": (LOWER, growing.solid_mm3),
        "N2": (UPPER, new.volume_mm3),
    }
    assert found.keys() == expected.keys()
    for label, (centre, mm3) in expected.items():
        assert found[label][0].mean(axis=0) == pytest.approx(centre + SHIFT, abs=0.15)
        assert found[label][1] == pytest.approx(mm3, abs=0.6)
    assert set(map(tuple, found["Rundherd ä solid part"][0].round(2))) < set(
        map(tuple, found["Rundherd ä"][0].round(2))
    )


def test_dcmqi_reads_the_figures_and_the_link_between_dates(out, tmp_path):
    before, after = (
        samples.groups_by_dcmqi(out / f"{side}-measurements.dcm", tmp_path / side) for side in ("baseline", "followup")
    )
    assert list(before) == ["Rundherd ä", "Rundherd ä solid part"]
    assert all(after[name]["TrackingUniqueIdentifier"] == before[name]["TrackingUniqueIdentifier"] for name in before)
    assert len({group["TrackingUniqueIdentifier"] for group in after.values()}) == 3
    assert (before["Rundherd ä"]["timePoint"], after["N2"]["timePoint"]) == ("2021-03-01", "2021-06-09")
    figures, outlines = nodules().nodules[0].followup.figures, dcmread(out / "followup-outlines.dcm")
    values = {name: [float(item["value"]) for item in group["measurementItems"]] for name, group in after.items()}
    assert values["Rundherd ä"] == pytest.approx([figures.volume_mm3, 9, 10, 8, -120], abs=0.05)
    assert values["Rundherd ä solid part"] == pytest.approx([figures.solid_mm3, 6], abs=0.05)
    for group in after.values():
        assert group["segmentationSOPInstanceUID"] == outlines.SOPInstanceUID
        assert outlines.SegmentSequence[group["ReferencedSegment"] - 1].TrackingUID == group["TrackingUniqueIdentifier"]
    assert "Change: growth" in str(after["Rundherd ä"])
    assert "Status: new" in str(after["N2"])


def test_each_object_is_filed_with_its_patient_and_study(pair, out):
    for name, side in (("baseline-*", 0), ("followup-*", 1), ("registered/0003.dcm", 1)):
        source = headers(pair, side)[0]
        for made in map(dcmread, out.glob(name)):
            assert (made.PatientName, made.PatientID, made.PatientSex) == ("Müller^Zoë", "P-17", "F")
            for keyword in ("StudyInstanceUID", "StudyDate", "AccessionNumber"):
                assert made.get(keyword) == source.get(keyword)


def test_a_second_export_keeps_the_tracking_uids_unless_a_label_names_another_nodule(pair, out, tmp_path):
    def uids(folder):
        return [segment.TrackingUID for segment in dcmread(folder / "followup-outlines.dcm").SegmentSequence]

    growing, new = nodules().nodules
    edited = replace(growing, baseline=samples.ball(LOWER + 0.3, 3.2, 2))
    elsewhere = replace(new, followup=samples.ball(LOWER + SHIFT, 2))
    export_dicom(pair, tmp_path, nodules=FollowedNodules([edited, elsewhere], 100), images=())
    assert [a == b for a, b in zip(uids(out), uids(tmp_path), strict=True)] == [True, True, False]


def test_the_registered_series_lies_on_the_baseline_and_is_never_taken_for_a_scan(pair, out):
    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(out / "registered"))
    assert np.array_equal(volume_from_image(image).array, VALUES)
    assert np.allclose(volume_from_image(image).grid.corners(), GRID.corners())
    made = dcmread(out / "registered" / "0003.dcm")
    (baseline,), (followup,) = ([one for one in headers(pair, side) if one.InstanceNumber == 12] for side in (0, 1))
    assert made.SeriesDescription == "WARPED, not for measuring: follow-up 2021-06-09"
    assert made.ImageType[0] == "DERIVED"
    for keyword in ("FrameOfReferenceUID", "ImagePositionPatient", "InstanceNumber"):
        assert made.get(keyword) == baseline.get(keyword)
    assert [item.ReferencedSOPInstanceUID for item in made.SourceImageSequence] == [followup.SOPInstanceUID]
    with pytest.raises(InputError, match="warped series"):
        read_scan(out / "registered")


def feet_first():
    turned = Volume(VALUES, GRID).crop((slice(None), slice(None), slice(None, None, -1)))
    return slices_of("baseline", turned, PatientPosition="FFS")


def with_a_copy():
    slices = slices_of("baseline")
    again = slices_of("baseline")[10]
    again.update({key: slices[0].get(key) for key in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")})
    return [*slices, again]


def uneven():
    slices = slices_of("baseline")
    return slices[:7] + slices[7::2]


def tilted():
    grid = Grid(GRID.shape, GRID.origin, GRID.steps + np.array([[0, 0.2, 0], [0, 0, 0], [0, 0, 0]]))
    return slices_of("baseline", Volume(VALUES, grid))


def without_frame_of_reference():
    return slices_of("baseline", FrameOfReferenceUID="")


def frames():
    return [multi_frame(slices_of("baseline"))]


@pytest.mark.parametrize("layout", [feet_first, frames, with_a_copy, uneven, tilted, without_frame_of_reference])
def test_each_frame_refers_to_the_slice_that_it_lies_on(result, tmp_path, layout):
    sources = {one.SOPInstanceUID: one for one in layout()}
    pair, found = pair_of(result, tmp_path, list(sources.values())), nodules()
    export_dicom(pair, tmp_path / "out", nodules=found, images=())
    assert validator_errors(tmp_path / "out" / "baseline-outlines.dcm") == []
    made, points = dcmread(tmp_path / "out" / "baseline-outlines.dcm"), []
    shared = made.SharedFunctionalGroupsSequence[0]
    measures, axes = shared.PixelMeasuresSequence[0], shared.PlaneOrientationSequence[0].ImageOrientationPatient
    steps = np.reshape(axes, (2, 3))[::-1] * np.array(measures.PixelSpacing)[:, None]
    for groups, pixels in zip(made.PerFrameFunctionalGroupsSequence, made.pixel_array, strict=True):
        (reference,) = groups.DerivationImageSequence[0].SourceImageSequence
        source = sources[reference.ReferencedSOPInstanceUID]
        assert reference.ReferencedSOPClassUID == source.SOPClassUID
        if layout is frames:
            source = source.PerFrameFunctionalGroupsSequence[reference.ReferencedFrameNumber - 1]
            source = source.PlanePositionSequence[0]
        position = np.array(groups.PlanePositionSequence[0].ImagePositionPatient)
        apart = np.abs(position - source.ImagePositionPatient).max()
        assert (apart, reference.SpatialLocationsPreserved) in [(0, "YES"), *[(2, "NO")] * (layout is uneven)]
        if groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber == 1:
            points += list(position + np.argwhere(pixels) @ steps)
    assert np.mean(points, axis=0) == pytest.approx(LOWER, abs=0.15)
    volume = len(points) * np.prod(measures.PixelSpacing) * measures.SliceThickness
    assert volume == pytest.approx(found.nodules[0].baseline.figures.volume_mm3, abs=0.6)


def test_pixels_too_coarse_for_a_volume_are_split(result, tmp_path):
    coarse = Volume(VALUES[:, ::4, ::4], GRID.crop((slice(None), slice(None, None, 4), slice(None, None, 4))))
    small = samples.ball(LOWER, 2.2)
    pair = pair_of(result, tmp_path, slices_of("baseline", coarse))
    export_dicom(pair, tmp_path / "out", nodules=FollowedNodules([Nodule("N1", small, small)], 100), images=())
    points, mm3 = samples.segments_by_dcmqi(tmp_path / "out" / "baseline-outlines.dcm", tmp_path / "segments")["N1"]
    assert mm3 == pytest.approx(small.figures.volume_mm3, abs=1)
    assert points.mean(axis=0) == pytest.approx(LOWER, abs=0.3)


def test_the_subtraction_is_bright_where_a_nodule_grew_and_grey_elsewhere(result, released, tmp_path):
    for side, scan in zip(("baseline", "followup"), result.scans, strict=True):
        write_dicom([multi_frame(slices_of(side, scan.volume))], tmp_path / side)
    pair = read_result(released / "result", tmp_path / "baseline", tmp_path / "followup")
    paths = export_dicom(pair, tmp_path / "out", images=["subtraction"])
    grown = max(read_nodules(released / "result").records(), key=lambda nodule: nodule["volume_change_percent"])
    k, j, i = np.rint(pair.grids[0].to_index(grown["baseline_lps"])).astype(int)
    made = dcmread(paths[k])
    assert made.pixel_array[j - 3 : j + 4, i - 3 : i + 4].max() > 150
    is_scanned = pair.grids[1].contains(pair.transform(pair.grids[0].points()[k].reshape(-1, 3)))
    assert np.array_equal(made.pixel_array.ravel() != made.PixelPaddingValue, is_scanned)
    assert 0 < is_scanned.mean() < 1
    assert np.median(np.abs(made.pixel_array.ravel()[is_scanned])) < 40
    assert made.SeriesDescription == "WARPED, not for measuring: subtraction"
    assert validator_errors(paths[k]) == []
