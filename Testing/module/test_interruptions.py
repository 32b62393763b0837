"""However a run ends early, the module stays usable, nothing is lost, and no process or temporary file is left."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import slicer

from mgrf_registration.landmarks.landmark import LandmarkPair
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.worker import channel, launch

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="looks for the child in /proc")
PAIR = LandmarkPair("mine", (1.0, 2.0, 3.0), (4.0, 5.0, 6.0))


def children(desktop):
    """The command line, by process ID, of each process that works in this host's own temporary folder."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            command = path.read_bytes()
        except OSError:
            continue
        if os.fsencode(desktop.temporary) in command:
            found[int(path.parent.name)] = command
    return found


def kill_the_child(desktop):
    (python,) = [pid for pid, command in children(desktop).items() if b"PythonSlicer" not in command]
    os.kill(python, signal.SIGKILL)


def start_running(desktop):
    desktop.click("registerButton")
    desktop.wait_until(lambda: desktop.control("progressBar").value > 0)
    assert len(children(desktop)) == 2


def check_nothing_is_left(desktop):
    desktop.wait_until(lambda: not desktop.control("cancelButton").enabled and not children(desktop), seconds=5)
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
    assert (points.GetNumberOfControlPoints(), points.GetDisplayVisibility()) == (1, 1)


def test_a_full_disk_is_named(registered, review, monkeypatch):
    def fill_the_disk(value, path):
        path.with_suffix(".partial").write_bytes(b"half a scan")
        yield
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(channel, "write_in_steps", fill_the_disk)
    registered.click("registerButton")
    check_nothing_is_left(registered)
    assert "is full" in registered.control("registerStatus").text
    assert registered.control("verdictNote").text.startswith("Good")


def test_the_child_cleans_up_if_slicer_crashes(tmp_path):
    folder = tmp_path / "job"
    folder.mkdir()
    (folder / channel.ALIVE).touch()
    list(channel.write_in_steps((time.sleep, (60,)), folder / channel.REQUEST))
    with subprocess.Popen([sys.executable, launch.__file__, folder], stdout=subprocess.PIPE) as child:
        child.stdout.close()
        child.wait(20)
    assert not folder.exists()
