"""However a run ends early, the module stays usable, nothing is lost, and no process or temporary file is left."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import slicer

from mgrf_registration.landmarks.landmark import LandmarkPair
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.worker import channel, launch, transfer

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="looks for the child in /proc")
PAIR = LandmarkPair("mine", (1.0, 2.0, 3.0), (4.0, 5.0, 6.0))


def children(desktop):
    """The command line, by process ID, of each launcher that this process started, and of the Python under it."""
    found = {}
    for path in Path("/proc").glob("[0-9]*"):
        try:
            command, environment = ((path / name).read_bytes() for name in ("cmdline", "environ"))
        except OSError:
            continue
        if os.fsencode(launch.__file__) in command and os.fsencode(desktop.temporary.parent) in environment:
            found[int(path.name)] = command
    return found


def kill_the_child(desktop):
    (python,) = [pid for pid, command in children(desktop).items() if b"PythonSlicer" not in command]
    os.kill(python, signal.SIGKILL)


def start_running(desktop):
    desktop.click("registerButton")
    desktop.wait_until(lambda: desktop.control("progressBar").value > 0)
    assert len(children(desktop)) == 2


def check_nothing_is_left(desktop):
    desktop.wait_until(lambda: not desktop.control("cancelButton").enabled and not children(desktop), seconds=30)
    assert not list(desktop.temporary.iterdir())


@pytest.mark.parametrize(
    ("interrupt", "message"),
    [
        (lambda desktop: desktop.click("cancelButton"), "Cancelled"),
        (lambda desktop: desktop.quit(), "Cancelled"),
        (kill_the_child, "stopped unexpectedly"),
    ],
    ids=["cancel", "quit", "kill"],
)
def test_the_earlier_result_and_the_points_survive(registered, review, interrupt, message):
    earlier = review.alignment.result
    Landmarks(review).add([PAIR])
    start_running(registered)
    interrupt(registered)
    check_nothing_is_left(registered)
    assert message in registered.control("registerStatus").text
    assert (review.alignment.result, review.alignment.stage, Landmarks(review).pairs()) == (
        earlier,
        "deformable",
        [PAIR],
    )
    assert registered.control("registerButton").enabled


def test_closing_the_scene_stops_the_run(desktop, scans):
    start_running(desktop)
    desktop.close_scene()
    check_nothing_is_left(desktop)
    assert not slicer.util.getNodesByClass("vtkMRMLVolumeNode")


def test_deleting_a_scan_stops_the_run_and_keeps_the_rest(registered, review, scans):
    Landmarks(review).add([PAIR])
    transform, points = review.alignment.state.transform_node, Landmarks(review).node("followup")
    start_running(registered)
    registered.scene.RemoveNode(scans[1])
    check_nothing_is_left(registered)
    assert review.scans.nodes == [scans[0], None]
    assert registered.control("followupSelector").currentIndex == 0
    assert registered.scene.IsNodePresent(transform)
    assert (points.GetNumberOfControlPoints(), points.GetDisplayVisibility()) == (1, 0)  # not over the baseline


def test_a_full_disk_is_named(registered, review, monkeypatch):
    def fill_the_disk(value, path, most_unread):
        path.with_suffix(".partial").write_bytes(b"half a scan")
        yield
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(transfer, "write_in_steps", fill_the_disk)
    registered.click("registerButton")
    check_nothing_is_left(registered)
    assert "is full" in registered.control("registerStatus").text
    assert registered.control("verdictNote").text.startswith("Good")


def test_the_child_cleans_up_if_slicer_crashes(tmp_path):
    folder = tmp_path / "job"
    folder.mkdir()
    (folder / channel.ALIVE).touch()
    list(transfer.write_in_steps(transfer.without_volumes((time.sleep, (60,))), folder / channel.REQUEST))
    with subprocess.Popen([sys.executable, launch.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(channel.job_line(folder, []).encode())
        child.stdin.flush()
        child.stdout.close()
        child.wait(20)
    assert not folder.exists()


def test_a_scan_goes_to_the_child_once_and_again_when_it_has_changed(desktop, review, scans, monkeypatch):
    sent, write = [], transfer.write_in_steps
    monkeypatch.setattr(
        transfer, "write_in_steps", lambda value, *rest: sent.append(len(value[1])) or write(value, *rest)
    )

    def corner_in_child():
        found, volume = [], review.scans.image("baseline").volume
        review.computations.start(getattr, volume, "array", on_done=found.append).wait()
        assert not list(desktop.temporary.iterdir())
        return found[0][0, 0, 0], set(children(desktop))

    first = corner_in_child()
    assert corner_in_child() == first
    slicer.util.arrayFromVolume(scans[0])[0, 0, 0] = 1234
    slicer.util.arrayFromVolumeModified(scans[0])
    assert corner_in_child() == (1234, first[1])
    assert sent == [1, 0, 1]
    desktop.close_scene()
    check_nothing_is_left(desktop)


def test_a_large_value_crosses_whole_through_a_few_small_files(tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "_BYTES_PER_FILE", 1000)
    arrays, most_files = [np.arange(5001), np.zeros(0), np.asfortranarray(np.arange(600.0).reshape(20, 30))], 0
    with ThreadPoolExecutor() as pool:
        taken = pool.submit(transfer.take, tmp_path / "value")
        for _step in transfer.write_in_steps(arrays, tmp_path / "value", most_unread=3):
            most_files = max(most_files, len(list(tmp_path.iterdir())))
    assert all(map(np.array_equal, taken.result(), arrays))
    assert most_files <= 3
    assert not list(tmp_path.iterdir())
