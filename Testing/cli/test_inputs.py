"""What users bring, through `mgrf register`: the same result as from clean files, or a refusal that loses nothing."""

import os
import resource
import shutil
import subprocess

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom.uid import RLELossless

from mgrf_registration import evaluate, read_result
from mgrf_registration.formats.itk import image_from_volume
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from sample_files import contents, dicom_slices, noise_volume, start_mgrf, write_dicom

SAME_MM = 0.2
HEADER = "NRRD0004\ntype: short\ndimension: 3\nsizes: {}\nendian: little\nencoding: raw\n\n"


def mean_error(folder, out):
    return (
        evaluate(read_result(folder / out), folder / "baseline.csv", folder / "followup.csv")
        .statistics("deformable")
        .mean
    )


def test_tilted_compressed_dicom_among_other_series_gives_the_same_result(own_pair, mgrf):
    baseline, followup = (read_scan(f"{name}.nrrd").volume for name in ("baseline", "followup"))
    steps = baseline.grid.steps / 2  # finer, so that resampling blurs it little
    steps[1] = steps[1, 1] * np.array([0, np.cos(0.2), -np.sin(0.2)])
    shape = np.array(baseline.grid.shape) * 2
    tilted = Grid(tuple(shape), baseline.grid.corners().mean(axis=0) - (shape - 1) / 2 @ steps, steps)
    write_dicom(dicom_slices(resample(baseline, tilted, dtype=np.int16), PatientID="ID-31415"), own_pair / "first")
    slices = dicom_slices(followup, PatientID="ID-27182", SeriesNumber=5, StudyDate="20200101")
    for one in slices[::10]:
        one.compress(RLELossless)
    write_dicom([*slices, *dicom_slices(noise_volume())], own_pair / "second")

    refusal = mgrf("register", "first", "second", "--out", "new")
    assert refusal.code == 2
    assert "--followup-series" in refusal.err
    run = mgrf("register", "first", "second", "--out", "new", "--followup-series", "5")
    assert run.code == 0
    assert mean_error(own_pair, "new") == pytest.approx(mean_error(own_pair, "out"), abs=SAME_MM)
    assert all(words in run.out for words in ("Verdict: check", "patient IDs", "before the baseline"))
    assert not any(b"ID-31415" in data for data in [run.out.encode(), *contents(own_pair / "new").values()])
    assert read_result("new").scans[1].info.patient_id == "ID-27182"


def test_nifti_with_an_offset_and_values_that_are_not_finite_gives_the_same_result(own_pair, mgrf):
    followup = read_scan("followup.nrrd").volume
    values = followup.array + np.float32(1024)
    values[:, :2], values[:, :, -2:] = np.nan, np.inf
    write_volume(followup.with_array(values), "followup.nii.gz")
    assert mgrf("register", "baseline.nrrd", "followup.nii.gz", "--out", "new", "--write", "warped").code == 0
    assert mean_error(own_pair, "new") == pytest.approx(mean_error(own_pair, "out"), abs=SAME_MM)
    assert np.median(
        read_scan("new/warped.nrrd").volume.array - read_scan("out/warped.nrrd").volume.array
    ) == pytest.approx(1024, abs=1)


def test_any_script_in_paths_and_a_decimal_comma_locale_give_the_same_result(own_pair):
    if (
        not shutil.which("localedef")
        or subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", own_pair / "de_DE.UTF-8"]).returncode
    ):
        pytest.skip("needs localedef and the locale sources")
    german = {"LOCPATH": str(own_pair), "LC_ALL": "de_DE.UTF-8"}
    scan = shutil.copy("baseline.nrrd", "Größe 100% 肺 (1).nrrd")
    process = start_mgrf("register", scan, "followup.nrrd", "--out", "نتيجة 1/é", environment=german)
    assert process.communicate()[1] == ""
    assert (own_pair / "نتيجة 1/é/affine.tfm").read_text() == (own_pair / "out/affine.tfm").read_text()
    assert mean_error(own_pair, "نتيجة 1/é") == pytest.approx(mean_error(own_pair, "out"), abs=1e-3)


def write_bad_scan(kind, folder):
    image, path = image_from_volume(noise_volume()), folder / "bad.nrrd"
    images = {
        "2D": image[:, :, 0],
        "one slice": image[:, :, :1],
        "colour": sitk.Compose([sitk.Cast(image, sitk.sitkUInt8)] * 3),
        "4D": sitk.JoinSeries([image] * 3),
        "no lungs": sitk.Image([40, 40, 40], sitk.sitkInt16),
    }
    if kind in images:
        sitk.WriteImage(images[kind], path)
    elif kind in ("text", "empty file"):
        path.write_text("not a scan" if kind == "text" else "")
    elif kind == "truncated":
        path.write_bytes((folder / "followup.nrrd").read_bytes()[:100_000])
    elif kind == "undecodable name":
        return shutil.copy(folder / "followup.nrrd", folder / os.fsdecode(b"caf\xe9.nrrd"))
    elif kind != "missing":
        slices = dicom_slices(noise_volume())
        chosen = {"empty folder": [], "one DICOM file": slices[:1], "missing slice": slices[:3] + slices[4:]}[kind]
        paths = write_dicom(chosen, folder / "bad")
        return paths[0] if kind == "one DICOM file" else folder / "bad"
    return path


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("missing", "does not exist"),
        ("text", "not an image"),
        ("empty file", "not an image"),
        ("truncated", "truncated"),
        ("2D", "single slice"),
        ("one slice", "single slice"),
        ("colour", "colour"),
        ("4D", "4D"),
        ("no lungs", "No lungs"),
        ("empty folder", "is empty"),
        ("one DICOM file", "Give the folder"),
        ("missing slice", "missing"),
        ("undecodable name", "encoding"),
    ],
)
def test_a_bad_scan_gets_one_message_and_nothing_changes(own_pair, mgrf, kind, cause):
    bad = write_bad_scan(kind, own_pair)
    before = contents(own_pair)
    for out in ("out", "new"):
        run = mgrf("register", "baseline.nrrd", bad, "--out", out)
        assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
        assert cause in run.err.replace(str(own_pair), "")
    assert contents(own_pair) == before


def test_an_empty_mask_is_refused(own_pair, mgrf):
    write_volume(noise_volume().with_array(np.zeros((8, 12, 16), np.uint8)), "mask.nii.gz")
    run = mgrf("register", "baseline.nrrd", "followup.nrrd", "--out", "new", "--followup-mask", "mask.nii.gz")
    assert (run.code, run.err) == (2, "mgrf: The follow-up lung mask is empty.\n")


@pytest.mark.parametrize(
    ("sizes", "cause"), [("2048 2048 513", "The limit is 2^31"), ("2048 2048 512", "not enough memory")]
)
def test_a_huge_header_is_refused_under_a_memory_cap(own_pair, sizes, cause):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    (own_pair / "huge.nrrd").write_text(HEADER.format(sizes))
    process = start_mgrf("register", "huge.nrrd", "followup.nrrd", "--out", "new", preexec_fn=cap_memory)
    message = process.communicate()[1]
    assert (process.returncode, message.count("\n")) == (2, 1)
    assert cause in message
