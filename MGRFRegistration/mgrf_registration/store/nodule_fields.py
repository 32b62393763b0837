"""A nodule to and from JSON values, whole with its outlines."""

import base64
import zlib
from dataclasses import asdict

import numpy as np

from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.figures import Figures
from mgrf_registration.nodules.nodule import SCAN_TITLES, Nodule, Sighting
from mgrf_registration.store.json_values import to_json
from mgrf_registration.store.versions import Json

_FLAGS = ("gap", "clicked", "edited", "crowded")


def nodule_to_dict(nodule: Nodule) -> Json:
    sightings = {scan: _sighting_to_dict(nodule.on(scan)) for scan in SCAN_TITLES}
    return {"label": nodule.label, "confidence": nodule.confidence, "apart_mm": nodule.apart_mm} | sightings


def nodule_from_dict(stored: Json) -> Nodule:
    baseline, followup = (_sighting_from_dict(stored[scan]) for scan in SCAN_TITLES)
    return Nodule(stored["label"], baseline, followup, stored["confidence"], stored["apart_mm"])


def _sighting_to_dict(sighting: Sighting) -> Json:
    stored: Json = {flag: getattr(sighting, flag) for flag in _FLAGS}
    stored["point"] = None if sighting.point is None else sighting.point.tolist()
    if sighting.outline and sighting.figures:
        bits = zlib.compress(np.packbits(sighting.outline.array).tobytes())
        stored |= {"grid": to_json(sighting.outline.grid), "mask": base64.b64encode(bits).decode()}
        stored["figures"] = asdict(sighting.figures)
    return stored


def _sighting_from_dict(stored: Json) -> Sighting:
    point = None if stored["point"] is None else np.array(stored["point"], float)
    outline, figures = None, None
    if "mask" in stored:
        grid = Grid(tuple(stored["grid"]["shape"]), *(np.array(stored["grid"][key]) for key in ("origin", "steps")))
        bits = zlib.decompress(base64.b64decode(stored["mask"]))
        mask = np.unpackbits(np.frombuffer(bits, np.uint8))[: np.prod(grid.shape)]
        outline, figures = Volume(mask.reshape(grid.shape).astype(bool), grid), Figures(**stored["figures"])
    return Sighting(point, outline, figures, **{flag: stored[flag] for flag in _FLAGS})
