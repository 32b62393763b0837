import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from mgrf_registration import read_histories, read_nodules, read_result, read_study, read_study_changes
from mgrf_registration.cli.main import main
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.study import registering
from sample_files import contents, dicom_slices, write_dicom, write_points

FIRST_PAIR, SECOND_PAIR = Path("out/pairs/2024-01-15_2024-07-13"), Path("out/pairs/2024-07-13_2025-01-09")


@pytest.fixture(scope="module")
def two_visits(visits, study, tmp_path_factory):
    """Three scans as files, and the study of the first two, with one nodule."""
    folder = tmp_path_factory.mktemp("visits")
    write_volume(visits.scans[0], folder / "a.nrrd")
    write_volume(visits.scans[1], folder / "b.nrrd")
    write_dicom(dicom_slices(visits.scans[2], StudyDate="20250109", PatientName="Secret^Name"), folder / "c")
    write_points([visits.nodules[0].lps[0]], folder / "points.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        answer_from(study, patch)
        assert run("b.nrrd a.nrrd --dates 2024-07-13,2024-01-15 --nodules points.csv") == 0
    return folder


@pytest.fixture(autouse=True)
def registered(two_visits, study, tmp_path, monkeypatch):
    """Works in a moved copy. Lists the pairs that are registered."""
    monkeypatch.chdir(shutil.copytree(two_visits, tmp_path / "copy"))
    return answer_from(study, monkeypatch)


def answer_from(study, patch):
    asked = []

    def register(*scans, **options):
        asked.append(tuple(study.dates.index(scan.info.scan_date) for scan in scans))
        return study.results.get(asked[-1], study.results[0, 1])

    patch.setattr(registering, "prepare_scan", lambda *arguments: None)
    patch.setattr(registering, "register_scans", register)
    return asked


def run(words, changes=False):
    return main(["study", *words.split(), *["--no-changes"] * (not changes), "--out", "out"])


def stored():
    return json.loads(Path("out/study.json").read_text("utf-8"))


def test_a_later_scan_joins_the_study_and_its_nodules(registered, capsys):
    assert run("c") == 0
    assert registered == [(1, 2)]
    (nodule,) = stored()["nodules"]
    assert nodule["volumes_mm3"] == pytest.approx([500, 600, 720], rel=0.3)
    assert (nodule["change"], stored()["format_version"]) == ("growth", 2)
    assert read_histories("out").records() == [nodule]
    assert len(Path("out/study.csv").read_text("utf-8").splitlines()) == 4
    page = Path("out/study.html").read_text("utf-8")
    assert page.count("<img") >= 3
    assert "<polyline" in page
    assert not any(b"Secret" in (data or b"") for data in contents(Path("out")).values())
    assert "reused" in capsys.readouterr().out


def test_a_pair_is_an_ordinary_result_with_the_studys_dates_and_nodules():
    assert [str(scan.info.scan_date) for scan in read_result(FIRST_PAIR).scans] == ["2024-01-15", "2024-07-13"]
    (record,) = read_nodules(FIRST_PAIR).records()
    assert [record["baseline_mm3"], record["followup_mm3"]] == stored()["nodules"][0]["volumes_mm3"]
    assert read_study("out").pair("2024-07-13", 0).verdict == read_result(FIRST_PAIR).verdict


def test_a_readers_work_in_a_pair_is_kept_and_an_unused_pair_is_not(registered, visits):
    write_points([visits.nodules[1].lps[0]], Path("other.csv"))
    assert main(["nodules", str(FIRST_PAIR), "other.csv"]) == 0
    readers = (FIRST_PAIR / "nodules.json").read_bytes()
    assert run("c --pair first last") == 0
    assert registered == [(1, 2), (0, 2)]
    assert run("a.nrrd c") == 0
    assert (len(registered), stored()["dates"]) == (2, ["2024-01-15", "2025-01-09"])
    assert (FIRST_PAIR / "nodules.json").read_bytes() == readers
    assert not SECOND_PAIR.exists()


def test_an_accepted_proposal_is_followed_until_it_is_withdrawn(visits):
    assert run("", changes=True) == 0
    proposals = read_study_changes("out")[0, 1].proposals
    (new,) = (one for one in proposals if np.linalg.norm(one.followup_lps - visits.nodules[2].lps[1]) < 3)
    assert (new.kind, len(stored()["nodules"])) == ("new", 1)
    assert main(["changes", str(FIRST_PAIR), "--accept", new.label]) == 0
    assert run("c") == 0
    assert [(one["status"], one["change"]) for one in stored()["nodules"]] == [("matched", "growth"), ("new", "growth")]
    assert main(["changes", str(FIRST_PAIR), "--reject", new.label]) == 0
    assert run("") == 0
    assert [one["label"] for one in stored()["nodules"]] == ["N1"]


def test_a_correction_reaches_the_pairs_and_outlasts_the_next_run():
    assert main(["correct", "out", "N1", "--benign", "work-up"]) == 0
    assert read_nodules(FIRST_PAIR).records()[0]["reader_benign"] == "work-up"
    assert run("--nodules points.csv") == 0
    assert stored()["nodules"][0]["reader_benign"] == "work-up"


def test_a_moved_scan_is_named_again_and_a_date_corrected(registered, two_visits, capsys):
    Path("a.nrrd").rename("moved.nrrd")
    index = Path("out/study.json")
    index.write_text(index.read_text("utf-8").replace(json.dumps(str(two_visits))[1:-1], "gone"), "utf-8")
    assert run("") == 2
    assert "The 2024-01-15 scan is no longer at" in capsys.readouterr().err
    assert run("moved.nrrd") == 0
    assert Path(read_result(FIRST_PAIR).scans[0].info.path).name == "moved.nrrd"
    assert run("moved.nrrd --dates 2024-01-01") == 0
    assert (registered, stored()["nodules"][0]["scans"][1]["from_first"]["days"]) == ([], 194)
    assert [path.name for path in Path("out/pairs").iterdir()] == ["2024-01-01_2024-07-13"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.nrrd d.nrrd", "there is none for"),
        ("d.nrrd --dates 2024-07-13", "both dated 2024-07-13"),
        ("d.nrrd --dates 01/02/2025", "year-month-day"),
        ("a.nrrd b.nrrd c --dates 2024-01-15,2024-07-13", "3 scan(s) and 2 dates"),
        ("a.nrrd a.nrrd", "same scan"),
        ("c d.nrrd --dates ,2026-01-01", "holds a study of other scans"),
        ("c --nodules missing.csv", "missing.csv"),
        ("c --nodules points.csv --marked-on 4", "has no scan"),
        ("c --nodules out/study.csv", "is an input"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, message, registered, visits, capsys):
    write_volume(visits.scans[0].with_array(visits.scans[0].array + 1), "d.nrrd")
    before = contents(Path("out"))
    assert run(words) == 2
    assert message in capsys.readouterr().err
    assert (registered, contents(Path("out"))) == ([], before)


def test_a_stopped_study_stays_whole_and_goes_on_from_its_last_pair(registered, monkeypatch):
    def stop(*arguments, **options):
        raise KeyboardInterrupt

    before = stored()
    with monkeypatch.context() as patch:
        patch.setattr("mgrf_registration.api.study_job.carried_over", stop)
        assert run("c") == 130
    assert (stored(), len(read_study("out").results)) == (before, 1)
    assert run("c") == 0
    assert registered == [(1, 2)]


def test_added_points_join_the_nodules_once(visits):
    write_points([nodule.lps[1] for nodule in visits.nodules[:2]], Path("more.csv"))
    assert run("--add --nodules more.csv --marked-on b.nrrd") == 0
    assert [(one["label"], one["status"]) for one in stored()["nodules"]] == [("N1", "matched"), ("N2", "matched")]


def test_a_command_for_a_pair_points_to_the_studys_pairs(capsys):
    assert main(["report", "out"]) == 2
    assert "is a study" in capsys.readouterr().err


def test_a_later_format_is_refused(capsys):
    Path("out/study.json").write_text(json.dumps(stored() | {"format_version": 99}), "utf-8")
    assert run("c") == 2
    assert "Update MGRFRegistration" in capsys.readouterr().err
