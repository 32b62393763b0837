"""One whole `mgrf register` process on a case, timed from outside and scored from the files it wrote."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from benchmarks.cases import ROOT, Case
from mgrf_registration.base.arrays import Array

# The child reads its own peak: the figure that the system gives a parent includes the parent's.
_MEASURED_COMMAND = """
import sys
from mgrf_registration.cli.main import main
code = main()
print(open("/proc/self/status").read())
sys.exit(code)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_gb: float
    verdict: str
    folded_ml: float
    affine_errors_mm: Array
    errors_mm: Array


def peak_gb(process_status: str) -> float:
    """From the text of /proc/PID/status, so on Linux."""
    return int(process_status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def time_command(*arguments: object) -> tuple[float, float]:
    """The seconds and peak GB of `mgrf` with these arguments."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "MGRFRegistration")}
    command, started = [sys.executable, "-c", _MEASURED_COMMAND, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    return time.perf_counter() - started, peak_gb(done.stdout)


def run_case(case: Case) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "result"
        seconds, peak = time_command("register", case.baseline, case.followup, "--out", out)
        result = json.loads((out / "result.json").read_text())
        errors = [_errors(sitk.ReadTransform(out / name), case) for name in ("affine.tfm", "transform.h5")]
    return Run(seconds, peak, result["verdict"], result["signals"]["folded_ml"], *errors)


def _errors(transform: sitk.Transform, case: Case) -> Array:
    mapped = [transform.TransformPoint(point) for point in case.baseline_points.tolist()]
    return np.linalg.norm(mapped - case.followup_points, axis=1)
