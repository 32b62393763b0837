"""A result in three parts: its transform, its volumes, and the rest as JSON values."""

from dataclasses import fields
from typing import Any

import numpy as np

from mgrf_registration.base.sides import SIDES
from mgrf_registration.base.version import VERSION
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.result import Result
from mgrf_registration.quality.assessment import Quality
from mgrf_registration.store.json_values import fields_from_json, fields_to_json, to_json
from mgrf_registration.store.versions import FORMAT_VERSION, Json

_MASKS = ("baseline_lungs", "followup_lungs", "baseline_scanned", "followup_scanned")
VOLUMES = (*_MASKS, "confidence")
_STORED_APART = {"transform", "quality", "guides", "baseline_info", "followup_info", *VOLUMES}


def volumes_of(result: Result) -> dict[str, Volume]:
    """Those of `VOLUMES` that it has."""
    masks = {name: mask for name in _MASKS if (mask := getattr(result, name))}
    return masks | {"confidence": result.quality.confidence}


def result_to_dict(result: Result) -> Json:
    """Never with the patient's name or ID."""
    others = [field.name for field in fields(Result) if field.name not in _STORED_APART]
    return {
        "format_version": FORMAT_VERSION,
        "software_version": VERSION,
        **fields_to_json(result.quality, without=VOLUMES),
        **{name: to_json(getattr(result, name)) for name in others},
        "baseline": _info_to_dict(result.baseline_info),
        "followup": _info_to_dict(result.followup_info),
        "guides": [] if result.guides is None else np.stack(result.guides, axis=1).tolist(),
    }


def result_from_dict(stored: Json, transform: Transform, volumes: dict[str, Volume]) -> Result:
    """`stored` is in the current format."""
    guides = np.reshape(stored["guides"], (-1, 2, 3))
    given: dict[str, Any] = {f"{side}_info": _info_from_dict(stored[side]) for side in SIDES}
    given |= {name: volume.with_array(volume.array != 0) for name, volume in volumes.items() if name in _MASKS}
    given["guides"] = (guides[:, 0], guides[:, 1]) if len(guides) else None
    quality = fields_from_json(Quality, stored, confidence=volumes["confidence"])
    return fields_from_json(Result, stored, transform=transform, quality=quality, **given)


def _info_to_dict(info: ScanInfo) -> Json:
    return fields_to_json(info, without=["scan_date"]) | {"date": to_json(info.scan_date)}


def _info_from_dict(stored: Json) -> ScanInfo:
    return fields_from_json(ScanInfo, stored | {"scan_date": stored["date"]})
