import shutil
from concurrent.futures import Executor, Future
from dataclasses import replace
from pathlib import Path

import pytest

from mgrf_registration.api.job import FolderJob
from mgrf_registration.base.errors import InputError
from mgrf_registration.batch.case_findings import CaseFindings
from mgrf_registration.batch.cohort import run_cohort
from mgrf_registration.batch.executors import workers_that_fit
from mgrf_registration.batch.manifest import read_manifest
from mgrf_registration.batch.outcome import Outcome, most_urgent_first, pooled_errors
from mgrf_registration.pair.settings import Settings

HEADER = "id,baseline,followup"


def tasks_of(folder, text):
    (folder / "manifest.csv").write_text(text, "utf-8", newline="")
    return read_manifest(folder / "manifest.csv", FolderJob(Path(), Path(), folder / "out"), report=False)[0]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffID;Baseline;Follow-up\r\n007;scans\\a 1.nrrd;b,2.nrrd\r\n;;\r\n",
        'Our cohort,,\n\nfollowup, id, baseline,\n"b,2.nrrd", 007 , scans/a 1.nrrd,\n',
        "id\tbaseline\tfollow_up\r007\tscans/a 1.nrrd\tb,2.nrrd",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    (task,) = tasks_of(tmp_path, text)
    assert task.job == FolderJob(tmp_path / "scans/a 1.nrrd", tmp_path / "b,2.nrrd", tmp_path / "out/007")


def test_every_id_gets_its_own_folder_inside_the_output(tmp_path):
    ids = ["..", "../a", "/a", "a/b", "a%2Fb", "summary.csv", "肺"]
    folders = [task.job.out for task in tasks_of(tmp_path, "\n".join([HEADER, *(f"{name},a,b" for name in ids)]))]
    assert {folder.resolve().parent for folder in folders} == {tmp_path / "out"}
    assert len({folder.name for folder in folders} - {"summary.csv"}) == len(ids)


def test_a_bad_row_is_named_and_the_rest_are_kept(tmp_path):
    tasks = tasks_of(tmp_path, f"{HEADER},baseline_points,days\na,a,\n,a,b\nc,a,b,points\nd,a,b,,1.200\ne,a,b,,90\n")
    assert [task.problem.partition(":")[0] for task in tasks] == [
        *(f"Line {n} of the manifest" for n in (2, 3, 4, 5)),
        "",
    ]
    assert tasks[-1].days == 90


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,b,c\n", "needs a header"), (HEADER, "no pairs"), (f"{HEADER}\np1,a,b\nP1,a,b", "lines 2 and 3")],
)
def test_an_unusable_manifest_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        tasks_of(tmp_path, text)


def test_the_signature_follows_settings_and_inputs_but_not_a_move(tmp_path):
    folder, text = tmp_path / "cohort", f"{HEADER}\np,series,b.mhd"
    (folder / "series").mkdir(parents=True)
    for name in ("series/1", "b.mhd", "b.raw"):
        (folder / name).write_text("data")
    (task,) = tasks_of(folder, text)
    assert tasks_of(shutil.copytree(folder, tmp_path / "moved"), text)[0].signature() == task.signature()
    options = [{}, {"settings": Settings(metric="mi")}, {"write": ("warped",)}, {"baseline_mask": folder / "b.raw"}]
    seen = [replace(task, job=replace(task.job, **option)).signature() for option in options]
    for name in ("series/2", "b.raw"):
        (folder / name).write_text("changed")
        seen.append(task.signature())
    assert len(set(seen)) == 6


@pytest.mark.parametrize(("sizes", "workers"), [("512 512 100", 8), ("1024 1024 800", 1)])
def test_workers_fit_cores_and_memory(tmp_path, sizes, workers):
    (tmp_path / "a.nrrd").write_text(
        f"NRRD0004\ntype: short\ndimension: 3\nsizes: {sizes}\nendian: little\nencoding: raw\n\n"
    )
    assert workers_that_fit(tasks_of(tmp_path, f"{HEADER}\np,a.nrrd,a.nrrd"), cores=8, available_bytes=16e9) == workers


def test_a_lost_scheduler_ends_the_run_with_a_summary(tmp_path):
    class Disconnected(Executor):
        """Dask cancels every future when it loses its scheduler."""

        def submit(self, *task):
            future = Future()
            future.cancel()
            future.set_running_or_notify_cancel()
            return future

    with pytest.raises(OSError, match="again to resume"):
        run_cohort(tasks_of(tmp_path, f"{HEADER}\np,a,b"), tmp_path / "out", Disconnected(), 1, print)
    assert "p,not run" in (tmp_path / "out" / "summary.csv").read_text()


def test_suspicious_nodules_and_failures_come_first_and_landmarks_pool_with_their_own_tolerance():
    outcomes = [
        Outcome("fine", "good", errors_mm={"affine": [1, 1, 1]}, tolerance_mm=0.5),
        Outcome("coarse", "good", errors_mm={"affine": [2]}, tolerance_mm=2.5),
        *(Outcome(status, status) for status in ("check", "refused", "failed")),
        Outcome("proposed", "good", findings=CaseFindings(has_suspicious_proposal=True, rank=[5, 5])),
        Outcome("4A", "check", findings=CaseFindings(has_suspicious_nodule=True, rank=[4, 4])),
        Outcome("4B", "good", findings=CaseFindings(has_suspicious_nodule=True, rank=[5, 5])),
    ]
    assert " ".join(one.id for one in most_urgent_first(outcomes)) == "4B 4A failed refused proposed check coarse fine"
    pooled = pooled_errors(outcomes)["affine"]
    assert (pooled.count, pooled.mean, pooled.within_tolerance) == (4, 1.25, 1)


def test_a_row_may_list_a_study_beside_pairs(tmp_path):
    rows = ["p,a,b,,", "s,,,a | b|c,2020-01-01||2022-01-01", "t,,,a;b,", "few,,,a,", "odd,,,a|b,2020-01-01"]
    pair, study, undated, few, odd = tasks_of(tmp_path, "\n".join([f"{HEADER},scans,dates", *rows]))
    assert (pair.study, pair.own_cells) == (None, {})
    assert study.study.scans == tuple(tmp_path / name for name in "abc")
    assert (study.study.dates, len(undated.study.scans)) == (("2020-01-01", None, "2022-01-01"), 2)
    assert ("two or more scans" in few.problem, "2 scans, but 1 entries" in odd.problem) == (True, True)


@pytest.mark.parametrize(
    ("title", "cell", "is_copied"),
    [
        *(("Stage (TNM)", cell, True) for cell in ("T1/N0/M0", "n/a", "1/2/2024", "01.02.2024", "12.5 mg/dl")),
        *((title, "2", True) for title in ("Site name", "Scans", "Age", "Pack-years")),
        *((title, "x", False) for title in ("Patient's name", "Last Name", "PatientID", "MRN", "Date of birth")),
        *(
            ("Other", cell, False)
            for cell in ("/data/DOE/1", "D:\\DOE", "DOE/report.pdf", "DOE.nii.gz", "1.2.840.4711")
        ),
    ],
)
def test_own_columns_are_copied_unless_they_may_identify_a_patient(tmp_path, title, cell, is_copied):
    (task,) = tasks_of(tmp_path, f"{HEADER},{title}\np,a,b,{cell}")
    assert task.own_cells == ({title: cell} if is_copied else {})
