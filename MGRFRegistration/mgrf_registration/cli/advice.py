"""What to do about an error, in terms of the command's options."""

from mgrf_registration.base.errors import (
    ConventionNeeded,
    DaysConflict,
    ExportInTheWay,
    NotAResult,
    NotDicom,
    PairingNeeded,
    ScanNotFound,
    SeriesNeeded,
    WouldOverwrite,
)
from mgrf_registration.base.messages import describe


def with_advice(error: BaseException) -> str:
    message = describe(error)
    advice = _advice(error)
    return message + ("\n" if "\n" in message else " ") + advice if advice else message


def _advice(error: BaseException) -> str:
    match error:
        case SeriesNeeded():
            return "Give its number or UID with --baseline-series or --followup-series."
        case ConventionNeeded():
            from mgrf_registration.formats.points import CONVENTIONS  # not above, as it loads numpy

            return "State it with --convention:" + "".join(f"\n  {key}: {text}" for key, text in CONVENTIONS.items())
        case PairingNeeded():
            return "Use --pair-by label or --pair-by order."
        case ScanNotFound():
            return f"Say where the original is with --{error.side}, or register again."
        case NotAResult():
            return "`mgrf register` makes one."
        case NotDicom():
            return "Without --dicom, the outlines are written as .seg.nrrd."
        case ExportInTheWay():
            return "Choose another folder."
        case WouldOverwrite():
            return "Choose another --out, or move that file."
        case DaysConflict():
            return "Register them in order of date, or correct --days."
    return ""
