"""An exception as one message for the user."""

from mgrf_registration.base.errors import InputError


def describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for these scans. Free some, or crop them to the chest."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
