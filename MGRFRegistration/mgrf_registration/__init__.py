"""Align the lungs of two chest CT scans. Every workflow is in `api/`, and its public names are here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mgrf_registration.base.errors import (
    Cancelled,
    ConventionNeeded,
    DatesNeeded,
    DaysConflict,
    InputError,
    NotAResult,
    NotDicom,
    Notice,
    PairingNeeded,
    ScanNotFound,
    SeriesNeeded,
    WouldOverwrite,
)
from mgrf_registration.base.version import VERSION as __version__

if TYPE_CHECKING:
    from mgrf_registration.api.changes import decide_changes, find_changes, read_changes
    from mgrf_registration.api.corrections import correct_nodule
    from mgrf_registration.api.evaluation import evaluate
    from mgrf_registration.api.export import export_dicom, export_outlines
    from mgrf_registration.api.export_study import export_study_dicom, export_study_outlines
    from mgrf_registration.api.maps import checkerboard, compute_map
    from mgrf_registration.api.measuring import measure_nodule, measure_nodules
    from mgrf_registration.api.nodules import follow_nodules, read_nodules
    from mgrf_registration.api.registration import register
    from mgrf_registration.api.reports import dictation_text, write_report
    from mgrf_registration.api.results import add_to_result, read_landmark_errors, read_result, write_result
    from mgrf_registration.api.study import register_study
    from mgrf_registration.api.study_changes import find_study_changes
    from mgrf_registration.api.study_folders import (
        correct_study_nodule,
        read_histories,
        read_study,
        read_study_changes,
        write_study,
    )
    from mgrf_registration.api.study_nodules import follow_through_study
    from mgrf_registration.api.study_reports import study_dictation_text, write_study_report
    from mgrf_registration.api.warping import lung_mask, warp_mask, warp_scan
    from mgrf_registration.pair.result import Result

_HOMES = {
    "api.corrections": ["correct_nodule"],
    "api.changes": ["decide_changes", "find_changes", "read_changes"],
    "api.evaluation": ["evaluate"],
    "api.export": ["export_dicom", "export_outlines"],
    "api.export_study": ["export_study_dicom", "export_study_outlines"],
    "api.maps": ["checkerboard", "compute_map"],
    "api.measuring": ["measure_nodule", "measure_nodules"],
    "api.nodules": ["follow_nodules", "read_nodules"],
    "api.registration": ["register"],
    "api.reports": ["dictation_text", "write_report"],
    "api.results": ["add_to_result", "read_landmark_errors", "read_result", "write_result"],
    "api.study": ["register_study"],
    "api.study_changes": ["find_study_changes"],
    "api.study_folders": ["correct_study_nodule", "read_histories", "read_study", "read_study_changes", "write_study"],
    "api.study_nodules": ["follow_through_study"],
    "api.study_reports": ["study_dictation_text", "write_study_report"],
    "api.warping": ["lung_mask", "warp_mask", "warp_scan"],
    "pair.result": ["Result"],
}
__all__ = [
    "Cancelled",
    "ConventionNeeded",
    "DatesNeeded",
    "DaysConflict",
    "InputError",
    "NotAResult",
    "NotDicom",
    "Notice",
    "PairingNeeded",
    "Result",
    "ScanNotFound",
    "SeriesNeeded",
    "WouldOverwrite",
    "__version__",
    "add_to_result",
    "checkerboard",
    "compute_map",
    "correct_nodule",
    "correct_study_nodule",
    "decide_changes",
    "dictation_text",
    "evaluate",
    "export_dicom",
    "export_outlines",
    "export_study_dicom",
    "export_study_outlines",
    "find_changes",
    "find_study_changes",
    "follow_nodules",
    "follow_through_study",
    "lung_mask",
    "measure_nodule",
    "measure_nodules",
    "read_changes",
    "read_histories",
    "read_landmark_errors",
    "read_nodules",
    "read_result",
    "read_study",
    "read_study_changes",
    "register",
    "register_study",
    "study_dictation_text",
    "warp_mask",
    "warp_scan",
    "write_report",
    "write_result",
    "write_study",
    "write_study_report",
]


def __getattr__(name: str) -> Any:
    """Loads on first use, so that the command line can set up BLAS before numpy is imported."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
