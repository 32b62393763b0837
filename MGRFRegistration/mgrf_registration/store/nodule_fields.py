"""A nodule to and from JSON values, whole with its outlines."""

import base64
import zlib

import numpy as np

from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.figures import Texture
from mgrf_registration.nodules.nodule import Nodule, Sighting
from mgrf_registration.store.json_values import fields_from_json, fields_to_json, to_json
from mgrf_registration.store.versions import Json

_MASKS = {"outline": "mask", "solid": "solid_mask"}  # by their stored names


def nodule_to_dict(nodule: Nodule) -> Json:
    return fields_to_json(nodule, without=SIDES) | {scan: sighting_to_dict(nodule.on(scan)) for scan in SIDES}


def nodule_from_dict(stored: Json) -> Nodule:
    return fields_from_json(Nodule, stored, **{scan: sighting_from_dict(stored[scan]) for scan in SIDES})


def sighting_to_dict(sighting: Sighting) -> Json:
    stored = fields_to_json(sighting, without=_MASKS)
    for name, key in _MASKS.items():
        if mask := getattr(sighting, name):
            bits = zlib.compress(np.packbits(mask.array).tobytes())
            stored |= {"grid": to_json(mask.grid), key: base64.b64encode(bits).decode()}
    return stored


def sighting_from_dict(stored: Json) -> Sighting:
    stored = _from_version_1(stored) if "crowded" in stored else stored
    masks = {name: _mask(stored[key], stored["grid"]) for name, key in _MASKS.items() if key in stored}
    return fields_from_json(Sighting, stored, **masks)


def _mask(text: str, stored_grid: Json) -> Volume:
    grid = fields_from_json(Grid, stored_grid)
    bits = np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8))
    return Volume(bits[: np.prod(grid.shape)].reshape(grid.shape).astype(bool), grid)


def _from_version_1(stored: Json) -> Json:
    """Outlines and figures stay as they were. The solid part is known only where it is all or nothing."""
    figures = stored.get("figures")
    if figures and figures["texture"] != Texture.PART_SOLID:
        share = float(figures["texture"] == Texture.SOLID)
        mean_mm = (figures["long_mm"] + figures["short_mm"]) / 2
        figures = figures | {"solid_mm3": share * figures["volume_mm3"], "solid_mm": share * mean_mm}
    return stored | {"figures": figures, "uncertain": stored["crowded"]}
