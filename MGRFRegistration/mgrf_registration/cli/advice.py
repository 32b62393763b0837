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
from mgrf_registration.base.sides import SIDES


def with_advice(error: BaseException, command: str) -> str:
    message = describe(error)
    advice = _advice(error, command)
    return message + ("\n" if "\n" in message else " ") + advice if advice else message


def _advice(error: BaseException, command: str) -> str:
    match error:
        case SeriesNeeded() if command == "measure":
            return "Give its number or UID with --series."
        case SeriesNeeded():
            return "Give its number or UID with --baseline-series or --followup-series."
        case ConventionNeeded():
            from mgrf_registration.formats.points import CONVENTIONS  # not above, as it loads numpy

            return "State it with --convention:" + "".join(f"\n  {key}: {text}" for key, text in CONVENTIONS.items())
        case PairingNeeded():
            return "Use --pair-by label or --pair-by order."
        case ScanNotFound():
            side = error.side if error.side in SIDES else SIDES[0]  # either option takes any scan of a study
            return f"Say where the original is with --{side}, or register again."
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
