"""Slicer runs this. It takes the steps in order, stops at the first that fails, and quits."""

import os
import sys
import tempfile
import traceback
from pathlib import Path

import qt
import slicer

sys.path.insert(0, os.environ["MGRF_DESKTOP_FOLDER"])


def take_steps(out, outcome, folder):
    import pictures
    import walk
    from user import User

    user, case = User(out), os.environ.get("MGRF_DESKTOP_CASE")
    for title in pictures.steps(user, Path(case)) if case else walk.steps(user, folder):
        user.check_log()
        print("ok", title, file=outcome, flush=True)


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
