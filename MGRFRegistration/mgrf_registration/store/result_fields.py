"""A result to and from JSON values: all but its transform and volumes, and never the patient's name or ID."""

from dataclasses import asdict, fields
from datetime import date
from typing import Any

import numpy as np

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Convergence
from mgrf_registration.base.version import VERSION
from mgrf_registration.chest.scan import CoarsePart, ScanInfo
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import Settings
from mgrf_registration.quality.assessment import Quality
from mgrf_registration.similarity.gibbs.appearance import AppearanceModel
from mgrf_registration.similarity.gibbs.lcdg import Mixture

FORMAT_VERSION = 1
Json = dict[str, Any]
_STORED_INFO = {field.name for field in fields(ScanInfo)} - {"patient_id", "patient_name", "scan_date"}


def result_to_dict(result: Result) -> Json:
    return {
        "format_version": FORMAT_VERSION,
        "software_version": VERSION,
        "verdict": result.verdict,
        "reasons": list(result.reasons),
        "signals": {name: float(v) if np.isfinite(v) else None for name, v in result.quality.signals.items()},
        "settings": asdict(result.settings),
        "timings": {name: round(float(seconds), 3) for name, seconds in result.timings.items()},
        "baseline": _info_to_dict(result.baseline_info),
        "followup": _info_to_dict(result.followup_info),
        "convergence": [arrays_to_dict(level) for level in result.convergence],
        "model": arrays_to_dict(result.model),
    }


def result_from_dict(
    stored: Json, *, transform: Transform, baseline_lungs: Volume, followup_lungs: Volume, confidence: Volume
) -> Result:
    check_format_version(stored, "The result")
    signals = {name: np.nan if value is None else value for name, value in stored["signals"].items()}
    model = _with_arrays(stored["model"])
    model["fit"] = Mixture(**_with_arrays(model["fit"]))
    return Result(
        transform=transform,
        quality=Quality(stored["verdict"], stored["reasons"], signals, confidence),
        baseline_lungs=baseline_lungs.with_array(baseline_lungs.array != 0),
        followup_lungs=followup_lungs.with_array(followup_lungs.array != 0),
        model=AppearanceModel(**model),
        convergence=[Convergence(**level) for level in stored["convergence"]],
        settings=Settings(**stored["settings"]),
        timings=stored["timings"],
        baseline_info=_info_from_dict(stored["baseline"]),
        followup_info=_info_from_dict(stored["followup"]),
    )


def check_format_version(stored: Json, name: str) -> None:
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {stored['format_version']}, and this release ({VERSION}) reads up to "
            f"{FORMAT_VERSION}. Update MGRFRegistration to open it."
        )


def arrays_to_dict(record: Any) -> Json:
    """A dataclass whose fields are arrays, plain values or such dataclasses."""
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {
        name: arrays_to_dict(value) if hasattr(value, "__dataclass_fields__") else np.asarray(value).tolist()
        for name, value in values.items()
    }


def _with_arrays(stored: Json) -> Json:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in stored.items()}


def _info_to_dict(info: ScanInfo) -> Json:
    stored = {name: value for name, value in asdict(info).items() if name in _STORED_INFO}
    return stored | {"date": info.scan_date and info.scan_date.isoformat()}


def _info_from_dict(stored: Json) -> ScanInfo:
    """Format 1 has only the path, the UID and the date."""
    known = {name: value for name, value in stored.items() if name in _STORED_INFO}
    parts = tuple(CoarsePart(**part | {"normal": tuple(part["normal"])}) for part in known.pop("coarse_parts", ()))
    return ScanInfo(**known, scan_date=stored["date"] and date.fromisoformat(stored["date"]), coarse_parts=parts)
