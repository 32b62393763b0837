"""The script that PythonSlicer runs."""

import os
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[2])
    from mgrf_registration.base.blas import ONE_BLAS_THREAD

    os.environ.update(ONE_BLAS_THREAD)
    import_module("MGRFRegistrationLib.worker.tasks")  # while Slicer is still writing the scans
    from MGRFRegistrationLib.worker.channel import Server

    Server().serve()
