import re
import shutil

import pytest

import mgrf_registration as mgrf
from doc_examples import ROOT, examples
from mgrf_registration.formats.points import read_landmarks, write_landmarks
from mgrf_registration.formats.scans import read_scan, write_volume
from sample_files import dicom_slices, write_dicom, write_small_pair

EXAMPLES = examples(in_slicer=False)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Every file that an example names."""
    folder = tmp_path_factory.mktemp("examples")
    write_small_pair(folder)
    baseline, followup = (read_scan(folder / f"{side}.nrrd").volume for side in ("baseline", "followup"))
    write_volume(baseline, folder / "baseline.nii.gz")
    write_volume(followup, folder / "followup.nii.gz")
    write_volume(baseline.with_array((baseline.array < -600).astype("uint8")), folder / "lobes.nrrd")
    write_dicom(dicom_slices(followup), folder / "followup-dicom")
    write_volume(followup.with_array(followup.array + 1), folder / "later.nii.gz")
    for side in ("baseline", "followup"):
        write_landmarks(read_landmarks(folder / f"{side}.csv"), folder / f"{side}.mrk.json")
    return folder


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_run(page, inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    names = {}
    exec(EXAMPLES[page], names)
    assert all(value.verdict != "failed" for value in names.values() if isinstance(value, mgrf.Result))


def test_every_public_name_is_documented():
    words = set(re.findall(r"\w+", "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))))
    assert {name for name in mgrf.__all__ if getattr(mgrf, name)} - {"__version__"} <= words
