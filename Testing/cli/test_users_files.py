"""Nothing of the user's is overwritten, moved or leaked, and no ordinary mishap ends in a traceback."""

import json
import resource
import shutil
from pathlib import Path

import pytest
import SimpleITK as sitk

from mgrf_registration import read_nodules, read_result
from mgrf_registration.formats.scans import read_scan
from sample_files import contents, dicom_slices, noise_volume, start_mgrf, write_dicom

SCANS = ("baseline.nrrd", "followup.nrrd")
POINTS = ("baseline.csv", "followup.csv")
QUICKLY = ("--stage", "affine")


@pytest.fixture(autouse=True)
def _in_own_pair(own_pair):
    pass


def summaries(folder):
    return "".join(Path(folder, f"summary.{kind}").read_text("utf-8") for kind in ("csv", "html", "json"))


def test_inputs_in_the_result_folder_stay_through_every_later_command(mgrf):
    shutil.copy("out/baseline-mask.nrrd", ".")
    before = contents(Path())
    mask = ("--baseline-mask", "baseline-mask.nrrd", "--write", "masks")
    assert mgrf("register", *SCANS, "--out", ".", *QUICKLY, *mask).code == 0
    assert "mgrf-nodules.csv" in mgrf("nodules", ".", "nodules.csv").err
    assert mgrf("nodules", ".", shutil.copy("nodules.csv", "other.csv")).code == 0
    assert mgrf("report", ".").code == 0
    assert Path("mgrf-baseline-mask.nrrd").exists()
    assert mgrf("register", *SCANS, "--out", ".", *QUICKLY).code == 0
    assert before.items() <= contents(Path()).items()
    assert not [*Path().glob("kept-*"), *Path().glob("mgrf-*")]


def test_an_input_with_the_name_of_a_file_that_is_read_back_is_refused(mgrf):
    shutil.copy("baseline.nrrd", "confidence.nrrd")
    shutil.copy("nodules.csv", "out/nodules.json")
    before = contents(Path())
    for command in (("register", "confidence.nrrd", SCANS[1], "--out", "."), ("nodules", "out", "out/nodules.json")):
        run = mgrf(*command)
        assert (run.code, "is an input" in run.err) == (2, True)
    assert contents(Path()) == before


def test_a_file_that_is_set_aside_is_named(mgrf):
    Path("out/landmark-errors.csv").write_text("mine")
    assert "is now kept-1-landmark-errors.csv" in mgrf("evaluate", "out", *POINTS).err


def test_a_batch_beside_its_inputs_moves_none_and_resumes(mgrf):
    Path("p002").mkdir()
    for name in (*SCANS, "nodules.csv"):
        shutil.move(name, "p002")
    Path("manifest.csv").write_text(
        f"id,baseline,followup,nodules\np002,p002/{SCANS[0]},p002/{SCANS[1]},p002/nodules.csv"
    )
    before = contents(Path())
    assert mgrf("batch", "manifest.csv", "--out", ".", *QUICKLY).code == 0
    assert "(1 done earlier)" in mgrf("batch", "manifest.csv", "--out", ".", *QUICKLY).out
    assert before.items() <= contents(Path()).items()
    assert len(read_nodules("p002").nodules) == 2

    run = mgrf("batch", shutil.copy("manifest.csv", "summary.csv"), "--out", ".")
    assert (run.code, "summary.csv is an input" in run.err) == (2, True)


def test_a_cohorts_summary_holds_no_paths_uids_or_series_descriptions(mgrf):
    for number in (2, 3):
        tags = {"SeriesNumber": number, "SeriesInstanceUID": f"1.2.840.4711.{number}", "SeriesDescription": "DOE study"}
        write_dicom(dicom_slices(noise_volume(), **tags), Path("DOE JANE MRN1"))
    Path("DOE_scan.nrrd").write_bytes(Path(SCANS[0]).read_bytes()[:9000])
    rows = [f"a,DOE JANE MRN1,{SCANS[1]}", f"b,~old/DOE/x,{SCANS[1]}", f"c,DOE_scan.nrrd,{SCANS[1]}", "d,DOE,"]
    Path("DOE.csv").write_text("\n".join(["id,baseline,followup", *rows]))
    run = mgrf("batch", "DOE.csv", "--out", "cohort")
    assert (run.code, "DOE JANE MRN1" in run.err, "1.2.840.4711.3" in run.err) == (2, True, True)
    shared = summaries("cohort")
    assert [text for text in ("DOE", "MRN1", "4711", "~old", str(Path.cwd())) if text in shared] == []
    assert ("<baseline> does not exist" in shared, "column baseline_series" in shared) == (True, True)


def test_days_that_reverse_the_scans_dates_are_refused_by_the_command_and_the_batch(mgrf):
    for name, day in zip(SCANS, ("20240629", "20240101"), strict=True):
        write_dicom(dicom_slices(read_scan(name).volume, StudyDate=day), Path(name).with_suffix(""))
    Path("manifest.csv").write_text("id,baseline,followup,nodules,days\np,baseline,followup,nodules.csv,180")
    assert mgrf("batch", "manifest.csv", "--out", "cohort", *QUICKLY).code == 2
    assert "wrong order" in summaries("cohort")
    run = mgrf("nodules", "cohort/p", "nodules.csv", "--days", 180)
    assert (run.code, "correct --days" in run.err, read_nodules("cohort/p")) == (2, True, None)


@pytest.mark.parametrize("name", ["result.json", "landmarks.json", "model.json"])
@pytest.mark.parametrize("text", [None, "", "[]", '{"format_version": 2}', '{"format_version": "2", "files": 1}'])
def test_a_damaged_json_file_gets_a_message(mgrf, name, text):
    mgrf("evaluate", "out", *POINTS)
    path = Path("out", name)
    path.write_text(path.read_text()[:200] if text is None else text)
    run = mgrf("report", "out")
    assert (run.code, "damaged" in run.err) == (2, True)


def test_a_result_that_lacks_a_field_gets_a_message(mgrf):
    index = Path("out/result.json")
    stored = json.loads(index.read_text())
    for key in ("verdict", "baseline", "guides", "settings"):
        index.write_text(json.dumps({name: value for name, value in stored.items() if name != key}))
        assert "damaged" in mgrf("evaluate", "out", *POINTS).err


def test_a_locked_table_is_named_and_the_result_stays_whole(mgrf, lock_file):
    mgrf("nodules", "out", "nodules.csv")
    before = contents(Path())
    lock_file("nodules.csv")
    for command in (("nodules", "out", "nodules.csv", "--days", 9), ("register", *SCANS, "--out", "out")):
        run = mgrf(*command)
        assert (run.code, "nodules.csv: It is open in another program" in run.err) == (2, True)
    assert contents(Path()) == before


def test_a_locked_summary_stops_no_pair(mgrf, lock_file, monkeypatch):
    Path("manifest.csv").write_text("id,baseline,followup\na,,\nb,,")
    mgrf("batch", "manifest.csv", "--out", "cohort")
    before = contents(Path("cohort"))
    monkeypatch.setattr("mgrf_registration.batch.cohort._SECONDS_BETWEEN_SUMMARIES", -1)
    lock_file("summary.csv")
    run = mgrf("batch", "manifest.csv", "--out", "cohort")
    assert (run.code, "[2/2]" in run.err, "summary.csv: It is open" in run.err) == (2, True, True)
    assert contents(Path("cohort")) == before


def test_a_folder_that_itk_cannot_write_to_is_named_before_the_work(mgrf, monkeypatch):
    def fail_as_on_windows(transform, name):
        raise RuntimeError("Failed opening file")

    monkeypatch.setattr(sitk, "WriteTransform", fail_as_on_windows)
    Path("out").rename("résultat")
    run = mgrf("register", "absent.nrrd", SCANS[1], "--out", "résultat")
    assert (run.code, "résultat" in run.err, "ASCII" in run.err) == (2, True, True)
    assert read_result("résultat").verdict == "good"


@pytest.mark.parametrize(("value", "code"), [("", 0), (" 2 ", 0), ("two", 2)])
def test_the_thread_count_may_be_empty_and_must_be_a_number(mgrf, monkeypatch, value, code):
    monkeypatch.setenv("MGRF_THREADS", value)
    run = mgrf("evaluate", "out", *POINTS)
    assert (run.code, "MGRF_THREADS is 'two'" in run.err) == (code, bool(code))


def test_a_tight_memory_cap_gets_a_message():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))

    before = contents(Path())
    process = start_mgrf("register", *SCANS, "--out", "out", preexec_fn=cap)
    message = process.communicate()[1]
    assert (process.returncode, "not enough memory" in message, "Traceback" in message) == (2, True, False)
    assert contents(Path()) == before


def test_the_warped_scan_says_what_warping_does_to_a_mass():
    assert "shrink a mass" in sitk.ReadImage("out/warped.nrrd").GetMetaData("caution")
