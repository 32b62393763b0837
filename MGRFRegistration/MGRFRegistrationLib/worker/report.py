"""The report, written in Slicer's child."""

from pathlib import Path

from mgrf_registration.chest.scan import Scan
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.nodules.nodule import Nodule
from MGRFRegistrationLib.worker.packing import unpack_result


def save_report(
    path: Path,
    packed: str,
    scans: list[Scan],
    errors: LandmarkErrors,
    nodules: list[Nodule],
    days: float | None,
    identify: bool,
) -> list[Path]:
    from mgrf_registration.report import ReportContent, export_report

    content = ReportContent(unpack_result(packed), scans[0], scans[1], errors, nodules, days)
    return export_report(path, content, identify=identify)
