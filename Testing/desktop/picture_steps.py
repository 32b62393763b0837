"""Takes the docs' pictures. They may show only LIDC-IDRI scans: use the benchmarks' case sim-thick."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import slicer

from mgrf_registration.landmarks.landmark import LandmarkPair
from MGRFRegistrationLib.scene.landmarks import Landmarks

_LANDMARKS = 12


def make_case(_folder):
    folder = Path(os.environ["MGRF_DESKTOP_CASE"])
    return SimpleNamespace(folder=folder, **json.loads((folder / "case.json").read_text()))


def registered(user, case):
    for file, name in ((case.fixed, "LIDC-IDRI-0001"), (case.moving, "Simulated follow-up")):
        slicer.util.loadVolume(str(case.folder / file), {"name": name})
        user.pause()
    user.click("registerButton")
    user.wait_until(lambda: user.logic.findings.changes.found)


def compare(user, case):
    user.reach("modeBox")
    user.save_picture(user.out / "compare.jpg")


def maps(user, case):
    user.show_map("baseline-energy")
    user.choose("chartBox", "Neighbourhood and energy histogram")
    user.save_picture(user.out / "maps.jpg")
    user.choose("chartBox", "Hidden")


def changes(user, case):
    user.reach("changesTable")
    user.press("P")
    user.save_picture(user.out / "changes.jpg")


def nodules(user, case):
    for _proposal in user.rows("changesTable"):
        user.press("Y")
    user.click_row("nodulesTable", 0)
    user.save_picture(user.out / "nodules.jpg")


def landmarks(user, case):
    files = (case.folder / file for file in (case.fixed_points, case.moving_points))
    points = [np.loadtxt(file, delimiter=",", skiprows=1)[:_LANDMARKS] for file in files]
    Landmarks(user.review).add([LandmarkPair("", tuple(a), tuple(b)) for a, b in zip(*points, strict=True)])
    user.reach("pairsTable")
    user.press("2")
    user.press("W")
    user.save_picture(user.out / "landmarks.jpg")


STEPS = (registered, compare, maps, changes, nodules, landmarks)
