"""Align the lungs of two chest CT scans."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mgrf_registration.base.errors import Cancelled, InputError
from mgrf_registration.base.version import VERSION as __version__

if TYPE_CHECKING:
    from mgrf_registration.api.register import register
    from mgrf_registration.pair.result import Result
    from mgrf_registration.store.results import read_result, write_result

__all__ = ["Cancelled", "InputError", "Result", "__version__", "read_result", "register", "write_result"]
_HOMES = {
    "register": "api.register",
    "Result": "pair.result",
    "read_result": "store.results",
    "write_result": "store.results",
}


def __getattr__(name: str) -> Any:
    """Loads on first use, so that the command line can set up BLAS before numpy is imported."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
