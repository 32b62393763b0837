import json
import os
import pty
import resource
import signal
import termios
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from mgrf_registration.api.results import read_result
from mgrf_registration.formats.points import read_landmarks
from mgrf_registration.formats.scans import read_scan
from sample_files import contents, start_mgrf, start_python, write_points

REGISTER = ("register", "baseline.nrrd", "followup.nrrd", "--out", "out")


def points(path):
    return np.array([point.lps for point in read_landmarks(path)])


def test_the_written_transforms_take_baseline_points_to_their_partners(small_pair):
    starts, ends = points(small_pair / "baseline.csv"), points(small_pair / "followup.csv")
    for name, most_mm in (("affine.tfm", 1.5), ("transform.h5", 0.7)):
        transform = sitk.ReadTransform(small_pair / "out" / name)
        assert np.linalg.norm([transform.TransformPoint(p) for p in starts] - ends, axis=1).mean() < most_mm
    stored = json.loads((small_pair / "out" / "result.json").read_text())
    assert (stored["format_version"], stored["verdict"], stored["settings"]["stage"]) == (2, "good", "deformable")


def test_the_warped_scan_is_what_simpleitk_makes_of_the_transform(small_pair):
    baseline, followup = (
        sitk.ReadImage(small_pair / f"{name}.nrrd", sitk.sitkFloat32) for name in ("baseline", "followup")
    )
    theirs = sitk.Resample(
        followup, baseline, sitk.ReadTransform(small_pair / "out" / "transform.h5"), sitk.sitkLinear, -1000
    )
    ours = read_scan(small_pair / "out" / "warped.nrrd").volume.array
    assert ours.dtype == np.int16
    assert (np.abs(ours - sitk.GetArrayViewFromImage(theirs)) <= 1).mean() > 0.9999


def test_masks_lie_on_their_scans_and_maps_on_the_lungs(small_pair):
    for name in ("baseline", "followup"):
        scan, mask = (read_scan(small_pair / file).volume for file in (f"{name}.nrrd", f"out/{name}-mask.nrrd"))
        assert mask.grid.corners() == pytest.approx(scan.grid.corners())
        assert np.median(scan.array[mask.array == 1]) < -700
    result, jacobian = read_result(small_pair / "out"), read_scan(small_pair / "out" / "jacobian.nrrd").volume.array
    assert np.nanmean(jacobian) == pytest.approx(
        result.followup_lungs.array.sum() / result.baseline_lungs.array.sum(), rel=0.05
    )
    assert {"energy.nrrd", "agreement.nrrd", "checkerboard-after.png"} <= set(os.listdir(small_pair / "out"))


def test_a_failed_verdict_exits_3_and_nothing_passes_for_aligned(own_pair, mgrf, monkeypatch):
    earlier = read_result("out")
    failed = replace(earlier, quality=replace(earlier.quality, verdict="failed"))
    monkeypatch.setattr("mgrf_registration.pair.pipeline.register_scans", lambda *scans, **options: failed)
    run = mgrf(*REGISTER, "--write", "warped")
    assert run.code == 3
    assert "NOT aligned" in run.out
    assert [path.name for path in (own_pair / "out").glob("*warped*")] == ["failed-warped.nrrd"]
    assert not (own_pair / "out" / "checkerboard-after.png").exists()
    evaluation = mgrf("evaluate", "out", "baseline.csv", "followup.csv")
    assert evaluation.code == 3
    assert "NOT aligned" in evaluation.out


def test_guides_pull_and_then_do_not_count(own_pair, mgrf):
    start, end = points("baseline.csv")[:1], points("followup.csv")[:1] + np.array([6, 0, 0])
    miss_before = np.linalg.norm(read_result("out").transform(start) - end)
    write_points(start, "a.csv")
    write_points(end, "b.csv")
    mgrf(*REGISTER, "--guides", "a.csv", "b.csv")
    assert np.linalg.norm(read_result("out").transform(start) - end) < miss_before - 1
    assert "Not counted (guide): 1\n" in mgrf("evaluate", "out", "baseline.csv", "followup.csv").out


def test_an_input_that_the_new_result_would_replace_is_refused(own_pair, mgrf):
    before = contents(own_pair)
    run = mgrf(*REGISTER, "--baseline-mask", "out/baseline-mask.nrrd")
    assert run.code == 2
    assert "Choose another --out" in run.err
    assert contents(own_pair) == before


def test_a_full_disk_leaves_the_earlier_result_and_one_message(own_pair):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    before = contents(own_pair)
    process = start_mgrf(*REGISTER, "--stage", "affine", "--write", "warped", preexec_fn=fill_disk)
    assert process.communicate()[1] == "mgrf: warped.nrrd could not be written. Is the disk full?\n"
    assert process.returncode == 2
    assert contents(own_pair) == before


def test_a_terminal_shows_progress_and_ctrl_c_changes_nothing(own_pair):
    def as_in_a_shell():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    before, (screen, terminal), shown = contents(own_pair), pty.openpty(), b""
    termios.tcsetwinsize(terminal, (24, 100))
    with start_mgrf(*REGISTER, stderr=terminal, preexec_fn=as_in_a_shell) as process:
        os.close(terminal)
        while b"Aligning" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"Stopped" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 130
    assert b"%|" in shown
    assert b"Traceback" not in shown
    assert contents(own_pair) == before


def test_register_imports_only_what_it_uses():
    script = (
        "import sys, mgrf_registration.cli.main; assert 'numpy' not in sys.modules;"
        "import mgrf_registration.cli.register, mgrf_registration.pair.pipeline; print(*sys.modules)"
    )
    loaded = set(start_python("-c", script).communicate()[0].split())
    assert "SimpleITK" in loaded
    ours = {f"mgrf_registration.{name}" for name in ("batch", "phantom", "nodules")}
    assert not loaded & {"pydicom", "PIL", "tqdm", "distributed", *ours}
