"""Slicer runs this. It takes the steps in order, stops at the first that fails, and quits."""

import importlib
import os
import sys
import tempfile
import traceback
from pathlib import Path

import qt
import slicer

sys.path.insert(0, os.environ["MGRF_DESKTOP_FOLDER"])


def take_steps(out, outcome, folder):
    from user import User

    user = User(out)
    for name in os.environ["MGRF_DESKTOP_WALKS"].split():
        walk = importlib.import_module(f"{name}_steps")
        case = walk.make_case(folder)
        for step in walk.STEPS:
            step(user, case)
            user.check_log()
            print("ok", step.__name__.replace("_", " "), file=outcome, flush=True)
        slicer.mrmlScene.Clear()
        user.pause()


def main():
    out, status = Path(os.environ["MGRF_DESKTOP_OUT"]), 1
    with (out / "outcome.txt").open("w", encoding="utf-8") as outcome, tempfile.TemporaryDirectory() as folder:
        print("Slicer", slicer.app.applicationVersion, "on", slicer.app.os, file=outcome, flush=True)
        try:
            take_steps(out, outcome, Path(folder))
            print("All steps passed.", file=outcome)
            status = 0
        except Exception:
            traceback.print_exc(file=outcome)
            slicer.util.mainWindow().grab().save(str(out / "failure.png"))
        slicer.mrmlScene.Clear()  # or Slicer asks whether to save it
    slicer.util.exit(status)


qt.QTimer.singleShot(500, main)
