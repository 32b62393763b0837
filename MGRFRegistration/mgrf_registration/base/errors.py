"""The ways a job ends early, and its warnings.

A message names the cause in words that suit any front end. Where the remedy is an option, a column or a control, the
error has a type of its own, and each front end adds its own advice. Every error survives pickling.
"""

from collections.abc import Sequence


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and is fit to show to the user."""


class SeriesNeeded(InputError):
    """A DICOM folder holds several volumes, or not the one asked for. `choices` describes each in a line."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = list(choices)

    def __str__(self) -> str:
        return "\n".join([self.args[0], *self.choices])


class ConventionNeeded(InputError):
    """A point file does not say what its numbers mean."""


class PairingNeeded(InputError):
    """Two point lists pair one way by label and another way by order."""


class ScanNotFound(InputError):
    """A result is sound, but its scan has moved or changed. `side` is "baseline" or "followup"."""

    def __init__(self, message: str, side: str = "") -> None:
        super().__init__(message)
        self.side = side


class NotAResult(InputError):
    """A folder holds no result."""


class WouldOverwrite(InputError):
    """The output would take the place of one of the user's files. Nothing was written."""


class ExportInTheWay(WouldOverwrite):
    """The folder for an export already holds a file with one of its names. Nothing was written."""


class NotDicom(InputError):
    """A scan has no DICOM files that an export could refer to."""


class DaysConflict(InputError):
    """The days given put the scans in one order, and their dates in the other."""


class DatesNeeded(InputError):
    """A scan of a study has no date, or the dates leave the order of the scans in doubt."""


class OtherStudy(InputError):
    """A folder holds a study with none of the scans given. Nothing was written."""


class Cancelled(Exception):
    """The caller asked the job to stop."""


class Notice(UserWarning):
    """Something that the user should know of, though the work goes on."""
