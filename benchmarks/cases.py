"""The benchmark cases, built once from the shared data by its own tool."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mgrf_registration.base.arrays import Array

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
CASES_FOLDER = Path(os.environ.get("MGRF_CASES", ROOT / "build" / "cases"))
LANDMARK_CASES = ("spread", "popi", "copd2", "copd4", "sim-thick", "sim-thin")


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path
    baseline: Path
    followup: Path
    baseline_mask: Path  # rough: for peers, scoring, and grey values that are not CT
    followup_mask: Path
    baseline_points: Array | None
    followup_points: Array | None
    nodules: list[dict]


def load_case(name: str) -> Case:
    folder = CASES_FOLDER / name
    if not (folder / "case.json").exists():
        subprocess.run([sys.executable, SHARED / "tools" / "make_cases.py", CASES_FOLDER, name], check=True)
    files = json.loads((folder / "case.json").read_text())
    paths = [folder / files[role] for role in ("fixed", "moving", "fixed_mask", "moving_mask")]
    baseline_points, followup_points = (
        np.loadtxt(folder / files[role], delimiter=",", skiprows=1) if role in files else None
        for role in ("fixed_points", "moving_points")
    )
    return Case(name, folder, *paths, baseline_points, followup_points, files.get("nodules", []))
