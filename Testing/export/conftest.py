import pytest

from export_samples import pair_of
from mgrf_registration import read_result
from released_files import unpack_release


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    return unpack_release(tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def result(released):
    """A stored one, which spares a registration."""
    return read_result(released / "result")


@pytest.fixture(scope="session")
def pair(result, tmp_path_factory):
    return pair_of(result, tmp_path_factory.mktemp("scans"))
