import pytest

from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.formats.dicom.tags import image_numbers_from_tags
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.store.json_values import from_json, to_json
from sample_files import dicom_slices, multi_frame, noise_volume, write_dicom


def numbered_from_the_top():
    slices = dicom_slices(noise_volume())[::-1]
    for number, one in enumerate(slices, 11):
        one.InstanceNumber = number
    return slices


@pytest.mark.parametrize(("as_frames", "first"), [(False, 11), (True, 1)])
def test_a_point_has_the_number_of_its_nearest_slice(tmp_path, as_frames, first):
    slices = numbered_from_the_top()
    write_dicom([multi_frame(slices)] if as_frames else slices, tmp_path)
    info = from_json(ScanInfo, to_json(read_scan(tmp_path).info))
    found = [info.image_number_at([0, 0, z]) for z in (-281, -282, -286, -286.5, -301, -301.5)]
    assert found == [None, first, first + 1, first + 2, first + 7, None]


def test_numbers_come_from_text_too_and_must_differ():
    def tags(z, number):
        texts = {"ImageOrientationPatient": r"1\0\0\0\-1\0", "ImagePositionPatient": rf"0\0\{z}"}
        return (texts | {"InstanceNumber": number}).get

    assert image_numbers_from_tags([tags(0, "1"), tags(9, "3"), tags(2, "2")]).at([5, 5, 6]) == 3
    assert image_numbers_from_tags([tags(0, "1"), tags(2, "1")]) is None
    assert image_numbers_from_tags([tags(0, "1"), tags(2, "")]) is None
