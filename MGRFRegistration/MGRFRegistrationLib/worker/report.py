"""The report, written in Slicer's child."""

from pathlib import Path

from mgrf_registration.chest.scan import Scan
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.store.packed import unpack_result


def save_report(
    path: Path,
    packed: str,
    scans: list[Scan],
    errors: LandmarkErrors,
    nodules: list[Nodule],
    days: float | None,
    identify: bool,
) -> list[Path]:
    from mgrf_registration.api.nodules import FollowedNodules
    from mgrf_registration.api.registered import with_scans
    from mgrf_registration.api.reports import write_report

    result = with_scans(unpack_result(packed), scans[0], scans[1])
    return write_report(result, path, errors=errors, nodules=FollowedNodules(nodules, days), identify=identify)
