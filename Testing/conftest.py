import os

from mgrf_registration.base.blas import ONE_BLAS_THREAD

os.environ.update(ONE_BLAS_THREAD)  # as the command line does, before numpy loads

from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

from mgrf_registration import register
from mgrf_registration.phantom import make_phantom_pair

# slicer-core has no wheels for the latest Python, so scripts/test runs these in an environment of their own.
collect_ignore = [] if find_spec("slicer") else ["module"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real scans in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def phantom():
    return make_phantom_pair(spacing_mm=3.0)


@pytest.fixture(scope="session")
def phantom_result(phantom):
    return register(phantom.baseline, phantom.followup)


@pytest.fixture
def lock_file(monkeypatch):
    """Makes files of a name behave as Windows does while a spreadsheet has them open: they can only be read."""

    def lock(name):
        def guarded(function):
            def call(*paths, **options):
                if not options and any(
                    Path(path).name == name and ".mgrf-" not in str(path) and os.path.exists(path) for path in paths
                ):
                    raise PermissionError(13, "Permission denied", str(paths[0]))
                return function(*paths, **options)

            return call

        for function in ("rename", "replace", "unlink"):
            monkeypatch.setattr(os, function, guarded(getattr(os, function)))

    return lock
