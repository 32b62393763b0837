"""The reader's corrections to the nodules in a result folder."""

from mgrf_registration.api.nodules import FollowedNodules, read_nodules
from mgrf_registration.api.sources import PathName
from mgrf_registration.base.errors import InputError
from mgrf_registration.store.index import adding_to


def correct_nodule(folder: PathName, nodule: str | int, **corrections: str | None) -> FollowedNodules:
    """Set a nodule's `texture`, `benign` or `category`, as `FollowedNodules.corrected` does, and keep that."""
    with adding_to(folder) as staging:
        nodules = read_nodules(folder)
        if nodules is None:
            raise InputError(f"{folder} has no nodules to correct.")
        nodules = nodules.corrected(nodule, **corrections)
        nodules.write_files(staging)
    return nodules
