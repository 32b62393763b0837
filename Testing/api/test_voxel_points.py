from dataclasses import replace

import pytest

import mgrf_registration as mgrf
from mgrf_registration.api.study import study_of
from mgrf_registration.formats.scans import read_scan
from released_files import unpack_release
from sample_files import dicom_slices, noise_volume, write_dicom


def test_nodule_points_in_voxels_are_refused_on_a_resampled_series(tmp_path):
    slices = dicom_slices(noise_volume((16, 12, 16)))
    write_dicom(slices[:7] + slices[8::2], tmp_path / "uneven")
    write_dicom(dicom_slices(noise_volume(), StudyDate="20210101"), tmp_path / "even")
    scans = [read_scan(tmp_path / name) for name in ("uneven", "even")]
    result = replace(mgrf.read_result(unpack_release(tmp_path) / "result"), followup_info=scans[0].info)
    for workflow in (
        lambda *arguments, **options: mgrf.measure_nodules(tmp_path / "uneven", *arguments, **options),
        lambda *arguments, **options: mgrf.follow_nodules(result, *arguments, marked_on="followup", **options),
        lambda *arguments, **options: mgrf.follow_through_study(study_of(scans, {}), *arguments, **options),
    ):
        with pytest.raises(mgrf.InputError, match="evenly spaced"):
            workflow([[5, 5, 9]], convention="voxel0")
