"""A result as one string, which a Slicer scene can hold however it is saved."""

import base64
import io
import json

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.result import Result
from mgrf_registration.store.result_fields import VOLUMES, result_from_dict, result_to_dict, volumes_of
from mgrf_registration.store.versions import migrate_result


def pack_result(result: Result) -> str:
    transform, volumes = result.transform, volumes_of(result)
    if transform.spline:
        volumes["spline"] = Volume(transform.spline.coefficients, transform.spline.knots)
    fields = np.frombuffer(json.dumps(result_to_dict(result)).encode(), np.uint8)
    arrays: dict[str, Array] = {"fields": fields, "matrix": transform.matrix, "offset": transform.offset}
    for name, volume in volumes.items():
        arrays |= {name: volume.array, f"{name}_origin": volume.grid.origin, f"{name}_steps": volume.grid.steps}
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **arrays)
    return base64.b64encode(archive.getvalue()).decode()


def unpack_result(packed: str) -> Result:
    arrays = dict(np.load(io.BytesIO(base64.b64decode(packed))))
    fields = migrate_result(json.loads(arrays["fields"].tobytes()), "The result in this scene")

    def grid(name: str) -> Grid:
        return Grid(arrays[name].shape[-3:], arrays[f"{name}_origin"], arrays[f"{name}_steps"])

    spline = Spline(grid("spline"), arrays["spline"]) if "spline" in arrays else None
    volumes = {name: Volume(arrays[name], grid(name)) for name in VOLUMES if name in arrays}
    return result_from_dict(fields, Transform(arrays["matrix"], arrays["offset"], spline), volumes)
