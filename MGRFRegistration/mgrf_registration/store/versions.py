"""The version of everything that is stored, and the migrations from earlier ones."""

from typing import Any

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.base.version import VERSION

FORMAT_VERSION = 2
Json = dict[str, Any]


def check_format_version(stored: Json, name: str) -> None:
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {stored['format_version']}, and this release ({VERSION}) reads up to "
            f"{FORMAT_VERSION}. Update MGRFRegistration to open it."
        )


def migrate_result(stored: Json, name: str) -> Json:
    """A result's fields in the current format. A field that a later format added takes its default on reading."""
    check_format_version(stored, name)
    if stored["format_version"] == 1:
        # Only result folders had their guides: a scene kept them apart from the result.
        stored = {"guides": []} | stored | {"format_version": 2}
        stored |= {side: stored[side] | {"read_in_format_1": True} for side in SIDES}
    return stored
