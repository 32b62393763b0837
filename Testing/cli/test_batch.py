"""Cohorts, with real processes and a real Dask cluster on loopback."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from mgrf_registration.api.results import read_landmark_errors, read_result
from sample_files import contents, start_mgrf, start_python

BATCH = ("batch", "manifest.csv", "--out", "cohort", "--stage", "affine", "--no-changes")
SCANS = "baseline.nrrd,followup.nrrd"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return value


def children(process):
    return process.children() if process.is_running() else []


def summary():
    with open("cohort/summary.csv", encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def finished():
    """When each finished pair's transform was written."""
    records = Path("cohort").glob("*/batch-pair.json")
    folders = [path.parent for path in records if (path.parent / "result.json").exists()]
    return {folder.name: (folder / "transform.h5").stat().st_mtime_ns for folder in folders}


@pytest.fixture
def psutil():
    return pytest.importorskip("psutil", reason="comes with the dask extra")


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("distributed", reason="needs the dask extra")
    note, quiet = tmp_path / "scheduler.json", {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", note)
    worker = ("worker", *loopback, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path / "dask")
    processes = [
        start_python("-m", "dask", *role, **quiet) for role in (("scheduler", *loopback, "--port", 0), worker, worker)
    ]
    try:
        wait_for(lambda: note.exists() and note.read_text().rstrip().endswith("}"))
        yield SimpleNamespace(address=json.loads(note.read_text())["address"], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_twenty_pairs_with_two_bad_survive_a_killed_worker_and_a_killed_run(own_pair, cluster, psutil, mgrf):
    Path("cut.nrrd").write_bytes(Path("followup.nrrd").read_bytes()[:100_000])
    bad = {"p02": "baseline.nrrd,cut.nrrd", "p11": "absent.nrrd,followup.nrrd"}
    names = [f"p{n:02}" for n in range(20)]
    rows = [f"{name},{bad.get(name, SCANS)},baseline.csv,followup.csv" for name in names]
    Path("manifest.csv").write_text("\n".join(["id,baseline,followup,baseline_points,followup_points", *rows]))
    command = (*BATCH, "--scheduler", cluster.address, "--no-changes")

    with start_mgrf(*command) as run:
        try:
            wait_for(lambda: len(finished()) >= 2)
            orphans = wait_for(lambda: children(psutil.Process(cluster.workers[0].pid)))
            cluster.workers[0].kill()
            at_death = len(finished())
            wait_for(lambda: len(finished()) >= at_death + 3)
        finally:
            run.kill()
    before = finished()
    assert len(before) < 18

    resumed = mgrf(*command)
    assert resumed.code == 2
    assert before.items() <= finished().items()
    assert set(finished()) == set(names) - set(bad)
    assert not list(Path("cohort").rglob(".*"))
    assert not any(orphan.is_running() and orphan.status() != "zombie" for orphan in orphans)
    expected = read_result("cohort/p00").affine
    for name in finished():
        assert np.array_equal(read_result(f"cohort/{name}").affine.matrix, expected.matrix)

    rows = list(summary().values())
    assert [(row["id"], row["verdict"]) for row in rows[:2]] == [("p02", "refused"), ("p11", "refused")]
    assert "truncated" in rows[0]["problem"]
    assert len(rows) == 20
    pooled = json.loads(Path("cohort/summary.json").read_text())["pooled_landmark_errors_mm"]["affine"]
    assert (pooled["count"], pooled["mean"]) == (
        1800,
        pytest.approx(read_landmark_errors("cohort/p00").statistics("affine").mean),
    )
    assert "(18 done earlier)" in mgrf(*BATCH).out  # locally, by the same records


def test_a_scheduler_that_does_not_answer_is_refused(own_pair, mgrf, monkeypatch):
    pytest.importorskip("distributed", reason="needs the dask extra")
    monkeypatch.setattr("mgrf_registration.batch.executors._CONNECT_SECONDS", 0.2)
    Path("manifest.csv").write_text(f"id,baseline,followup\na,{SCANS}\n")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        run = mgrf(*BATCH, "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert run.code == 2
    assert "No Dask scheduler answers" in run.err


def test_a_pair_whose_process_dies_is_tried_again_and_then_reported(own_pair, psutil):
    Path("manifest.csv").write_text(f"id,baseline,followup\ntwice,{SCANS}\nonce,{SCANS}\n")
    killed = []
    with start_mgrf(*BATCH, "--workers", 1) as run:
        for _ in range(3):  # both pairs, then the first again
            killed.extend(wait_for(lambda: set(children(psutil.Process(run.pid))) - set(killed)))
            wait_for(lambda: "mgrf_registration.batch.child" in killed[-1].cmdline())
            killed[-1].kill()
        run.communicate()
    assert run.returncode == 2
    assert summary()["twice"]["verdict"] == "error"
    assert "process died" in summary()["twice"]["problem"]
    assert list(finished()) == ["once"]


def test_a_stopped_run_leaves_a_summary_and_no_process(own_pair, psutil):
    Path("manifest.csv").write_text(f"id,baseline,followup\na,{SCANS}\nb,{SCANS}\n")
    with start_mgrf(*BATCH, "--workers", 1) as run:
        (child,) = wait_for(lambda: children(psutil.Process(run.pid)))
        run.send_signal(signal.SIGTERM)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode == 130
    assert not child.is_running()
    assert [row["verdict"] for row in summary().values()] == ["not run"] * 2
    assert sorted(os.listdir("cohort")) == ["summary.csv", "summary.html", "summary.json"]


def test_only_changed_pairs_are_redone_and_ids_stay_text(own_pair, mgrf):
    shutil.copy("followup.nrrd", "later.nrrd")
    Path("manifest.csv").write_text(
        "ID;Baseline;Follow-up;Nodules;Days;Baseline landmarks;Follow-up landmarks;Site\n"
        "=1+1;baseline.nrrd;followup.nrrd;nodules.csv;180;baseline.csv;absent.csv;A\n"
        "<b>/2;baseline.nrrd;later.nrrd\n"
        "by hand;baseline.nrrd;followup.nrrd\n"
    )
    by_hand = contents(shutil.copytree("out", own_pair / "cohort" / "by hand"))
    assert "copied to the tables: Site" in mgrf(*BATCH, "--report").err
    first, page = finished(), Path("cohort/summary.html").read_text()
    assert set(first) == {"=1+1", "%3Cb%3E%2F2"}
    assert '<a href="%253Cb%253E%252F2/report.html">&lt;b&gt;/2</a>' in page
    assert "Landmarks: " in summary()["'=1+1"]["problem"]
    assert len(json.loads(Path("cohort/=1+1/nodules.json").read_text())["nodules"]) == 2
    assert contents(own_pair / "cohort" / "by hand") == by_hand

    shutil.copy("baseline.nrrd", "later.nrrd")
    Path("cohort/summary.csv").write_text("with my remarks")
    assert "(1 done earlier)" in mgrf(*BATCH, "--report").out
    assert finished()["=1+1"] == first["=1+1"]
    assert read_result("cohort/%3Cb%3E%2F2").affine.matrix == pytest.approx(np.eye(3), abs=0.01)
    assert Path("cohort/kept-1-summary.csv").read_text() == "with my remarks"
