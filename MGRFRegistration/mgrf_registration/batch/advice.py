"""What to do about an error, in terms of the manifest's columns."""

from mgrf_registration.base.errors import (
    ConventionNeeded,
    DatesNeeded,
    DaysConflict,
    OtherStudy,
    PairingNeeded,
    SeriesNeeded,
    WouldOverwrite,
)
from mgrf_registration.base.messages import describe

_ADVICE: dict[type, str] = {
    SeriesNeeded: "Give its number or UID in the column baseline_series or followup_series, or series for a study.",
    ConventionNeeded: "State it with --convention.",
    PairingNeeded: "Use --pair-by.",
    DaysConflict: "Swap the scans, or correct the column days.",
    DatesNeeded: "Give them in the column dates.",
    OtherStudy: "Move it, or give this study another id.",
    WouldOverwrite: "Choose another --out, or move that file.",
}


def problem_of(error: BaseException) -> str:
    """Without a DICOM folder's list of series, whose descriptions are not for a shared summary."""
    message = error.args[0] if isinstance(error, SeriesNeeded) else describe(error)
    return f"{message} {_ADVICE.get(type(error), '')}".strip()
