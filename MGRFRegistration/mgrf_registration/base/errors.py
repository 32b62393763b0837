"""The two ways a job ends early."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and is fit to show to the user."""


class Cancelled(Exception):
    """The caller asked the job to stop."""
