"""NIfTI-1, NIfTI-2 and Analyze files, as nifti1.h and nifti2.h define them.

ITK's reader is not used, because it takes the spacing from `pixdim` against the sform, squares a sheared sform, reads
`a.nii` when asked for `a.nii.gz`, turns NaN into 0, makes up what a truncated file lacks, and refuses NIfTI-2.
"""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.image_files import read_image_grid, unpacked
from mgrf_registration.formats.limits import check_one_volume, check_voxel_count, usable_grid
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume

# Each field's type and byte offset in NIfTI-1, and then in NIfTI-2.
_FIELDS = {
    "magic": (("S3", 344), ("S3", 4)),
    "dim": (("8i2", 40), ("8i8", 16)),
    "datatype": (("i2", 70), ("i2", 12)),
    "pixdim": (("8f4", 76), ("8f8", 104)),
    "vox_offset": (("f4", 108), ("i8", 168)),
    "scl_slope_and_inter": (("2f4", 112), ("2f8", 176)),
    "xyzt_units": (("u1", 123), ("i4", 500)),
    "qform_code": (("i2", 252), ("i4", 344)),
    "sform_code": (("i2", 254), ("i4", 348)),
    "quatern": (("3f4", 256), ("3f8", 352)),
    "qoffset": (("3f4", 268), ("3f8", 376)),
    "srow": (("(3,4)f4", 280), ("(3,4)f8", 400)),
}
_HEADER_BYTES = (348, 540)
_GREY_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_MM_PER_UNIT = {1: 1000, 3: 0.001}  # metres and microns; unknown units are taken as millimetres
_SCANNER_SPACE = 1
_SAME_PLACE_MM = 1  # a float32 quaternion alone can move a far corner by 0.3 mm
_RAS_TO_LPS = np.array([[-1], [-1], [1]])
_CHUNK_BYTES = 1 << 20

Header = dict[str, Any]


def read_nifti(path: Path) -> Volume | None:
    """None if the file is not NIfTI or Analyze. Either file of a .hdr and .img pair may be named."""
    header_path = _partner(path, "img", "hdr") or path
    header = _read_header(header_path)
    is_analyze = header is not None and not re.fullmatch(rb"n[i+][12]", header["magic"])
    if header is None or (is_analyze and ".hdr" not in header_path.name.lower()):
        return None
    size = _size(header)
    check_one_volume(size, header["datatype"] in _GREY_TYPES, str(path))
    shape = tuple(size[2::-1])
    check_voxel_count(shape, str(path))
    grid = read_image_grid(header_path) if is_analyze else _grid(header, shape, path)
    is_one_file = not is_analyze and b"+" in header["magic"]
    voxels_path = path if is_one_file or path != header_path else _partner(path, "hdr", "img")
    if voxels_path is None:
        raise InputError(f"{path} is only a header: the .img file with its voxels is missing.")
    voxels = _read_voxels(voxels_path, header, shape, header["length"] + 4 if is_one_file else 0)
    return Volume(voxels if is_analyze else _scaled(voxels, *header["scl_slope_and_inter"]), grid)


def nifti_size(path: Path) -> list[int] | None:
    """The lengths of the file's axes, from its header."""
    header = _read_header(path)
    return None if header is None else _size(header)


def _size(header: Header) -> list[int]:
    return [int(length) for length in header["dim"][1 : 1 + np.clip(header["dim"][0], 0, 7)]]


def _partner(path: Path, own: str, other: str) -> Path | None:
    """The other file of a pair, compressed as this one is if there is a choice."""
    if not (match := re.fullmatch(rf"(.*)\.({own})(\.gz)?", path.name, re.IGNORECASE)):
        return None
    name = f"{match[1]}.{other.upper() if match[2].isupper() else other}"
    return next((p for end in (match[3] or "", "", ".gz") if (p := path.with_name(name + end)).exists()), None)


def _read_header(path: Path) -> Header | None:
    """A header starts with its own length, which gives its version and byte order."""
    with unpacked(path) as file:
        start = file.read(max(_HEADER_BYTES))
    for version, length in enumerate(_HEADER_BYTES):
        for order in ("<", ">"):
            if len(start) >= length and np.frombuffer(start, f"{order}i4", 1)[0] == length:
                header = {"length": length, "order": order}
                for name, places in _FIELDS.items():
                    kind, offset = places[version]
                    header[name] = np.frombuffer(start, np.dtype(kind).newbyteorder(order), 1, offset)[0]
                return header
    return None


def _read_voxels(path: Path, header: Header, shape: tuple[int, ...], least_offset: int) -> Array:
    voxels = np.empty(shape, _GREY_TYPES[header["datatype"]])
    buffer = voxels.data.cast("B")
    with unpacked(path) as file:
        file.seek(int(np.clip(np.nan_to_num(header["vox_offset"]), least_offset, 2**31)))
        count = sum(file.readinto(buffer[at : at + _CHUNK_BYTES]) for at in range(0, len(buffer), _CHUNK_BYTES))
        file.read(1)  # gzip checks its sum at the end
    if count < len(buffer):
        raise InputError(f"{path} is truncated: it holds fewer voxels than its header says. Copy it again.")
    return voxels if voxels.dtype.newbyteorder(header["order"]).isnative else voxels.byteswap(inplace=True)


def _scaled(voxels: Array, slope: float, intercept: float) -> Array:
    """A slope of 0 or NaN means no scaling."""
    intercept = intercept if math.isfinite(intercept) else 0
    if not (slope and math.isfinite(slope)) or (slope, intercept) == (1, 0):
        return voxels
    scaled = np.empty(voxels.shape, voxels.dtype if voxels.dtype.kind == "f" else np.float32)
    for k, plane in enumerate(voxels):
        scaled[k] = plane * np.float64(slope) + np.float64(intercept)
    return scaled


@np.errstate(invalid="ignore")  # geometry that is not finite is refused below
def _grid(header: Header, shape: tuple[int, ...], path: Path) -> Grid:
    """From the sform, else the qform, else `pixdim` alone."""

    def grid_of(to_ras: Array) -> Grid:
        to_lps = to_ras * _RAS_TO_LPS * float(_MM_PER_UNIT.get(header["xyzt_units"] & 7, 1))
        return usable_grid(shape, to_lps[:, 3], to_lps[:, 2::-1].T.copy(), str(path))

    if header["sform_code"] <= 0:
        return grid_of(_qform(header) if header["qform_code"] > 0 else _unplaced(header))
    sform = grid_of(header["srow"])
    if header["qform_code"] > 0 and header["pixdim"][1:4].all():
        _check_forms_agree(sform, grid_of(_qform(header)), header["sform_code"], path)
    return sform


def _unplaced(header: Header) -> Array:
    """Axes along L, P and S, as ITK and Slicer show such a file."""
    return np.eye(3, 4) * np.abs(header["pixdim"][1:4, None]) * _RAS_TO_LPS


def _qform(header: Header) -> Array:
    vector, pixdim = header["quatern"].astype(float), header["pixdim"]
    rest = 1 - vector @ vector
    scalar, vector = (math.sqrt(rest), vector) if rest >= 1e-7 else (0, vector / np.linalg.norm(vector))
    turn = (2 * scalar**2 - 1) * np.eye(3) + 2 * np.outer(vector, vector) + 2 * scalar * np.cross(np.eye(3), vector)
    spacing = np.abs(pixdim[1:4]) * [1, 1, -1 if pixdim[0] < 0 else 1]
    return np.column_stack([turn * spacing, header["qoffset"]])


def _check_forms_agree(sform: Grid, qform: Grid, sform_code: int, path: Path) -> None:
    """Programs differ in which they follow, so points and masks made elsewhere may belong to either. They all follow
    an sform in the scanner's space, and only an sform can hold a tilted gantry's shear."""
    apart = np.linalg.norm(sform.corners() - qform.corners(), axis=1)
    is_sheared = np.abs(sform.directions @ sform.directions.T - np.eye(3)).max() > 1e-4
    is_same_size = np.allclose(sform.spacing, qform.spacing, rtol=1e-3)
    is_settled = (is_sheared and apart[0] <= _SAME_PLACE_MM) or (sform_code == _SCANNER_SPACE and is_same_size)
    if apart.max() > _SAME_PLACE_MM and not is_settled:
        raise InputError(
            f"The sform and the qform of {path} disagree by up to {apart.max():.1f} mm, so its "
            f"{'place' if is_same_size else 'voxel size'} is in doubt. Set the code of the wrong one to 0."
        )
