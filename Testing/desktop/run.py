"""Walks through a whole review in a real 3D Slicer, with mouse and key events, and saves screenshots.

python Testing/desktop/run.py PATH_OF_SLICER [--out FOLDER] [--only pair|study]
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WALKS = ("pair", "study")  # each has its NAME_steps.py
_MINUTES = 60


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("slicer", type=Path, help="the Slicer executable")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "desktop", help="for screenshots and the outcome")
    parser.add_argument("--only", choices=WALKS, help="walk through a pair, or a study, and not both")
    parser.add_argument("--pictures", type=Path, metavar="CASE", help="take the docs' pictures of this case instead")
    arguments = parser.parse_args()
    if not arguments.slicer.is_file():
        parser.error(f"{arguments.slicer} is not a file. Give the path of the Slicer executable.")
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    outcome = out / "outcome.txt"
    outcome.write_text("")
    environment = os.environ | {"MGRF_DESKTOP_FOLDER": str(HERE), "MGRF_DESKTOP_OUT": str(out)}
    environment["MGRF_DESKTOP_WALKS"] = "picture" if arguments.pictures else arguments.only or " ".join(WALKS)
    if arguments.pictures:
        environment["MGRF_DESKTOP_CASE"] = str(arguments.pictures.resolve())
    command = [arguments.slicer, "--no-splash", "--ignore-slicerrc"]
    command += ["--additional-module-path", ROOT / "MGRFRegistration", "--python-script", HERE / "inside.py"]
    with (out / "slicer.log").open("w") as log:
        status = subprocess.run(command, env=environment, stdout=log, stderr=log, timeout=60 * _MINUTES).returncode
    report = outcome.read_text(encoding="utf-8")
    has_passed = status == 0 and report.endswith("All steps passed.\n")
    if b"Traceback" in (out / "slicer.log").read_bytes():  # also as Slicer starts and quits
        has_passed, report = False, f"{report}Slicer's log has a traceback.\n"
    print(f"{report}{'' if has_passed else f'FAILED (exit status {status}). '}Screenshots and Slicer's log: {out}")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
