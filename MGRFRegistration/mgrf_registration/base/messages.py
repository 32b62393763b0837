"""An exception as one message for the user."""

from mgrf_registration.base.errors import InputError

# Under a memory cap, what fails first may be loading a library, starting a thread or an allocation inside ITK.
_SIGNS_OF_NO_MEMORY = (
    "failed to map segment",
    "cannot allocate memory",
    "can't start new thread",
    "failed to allocate memory",
    "bad_alloc",
)


def describe(error: BaseException) -> str:
    if is_out_of_memory(error):
        return "There is not enough memory for these scans. Free some, or crop them to the chest."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether this error, or the one that caused it, comes from a lack of memory."""
    if error is None:
        return False
    has_sign = not isinstance(error, InputError) and any(sign in str(error).lower() for sign in _SIGNS_OF_NO_MEMORY)
    return has_sign or isinstance(error, MemoryError) or is_out_of_memory(error.__cause__)
