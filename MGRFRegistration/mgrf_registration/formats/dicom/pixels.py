"""The pixels of DICOM slices, as CT numbers."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.pixels import pixel_array

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.hounsfield import LOWEST_HU
from mgrf_registration.formats.dicom.slices import PIXEL_DATA, Slice
from mgrf_registration.formats.itk import volume_buffer
from mgrf_registration.formats.itk_paths import readable_by_itk
from mgrf_registration.geometry.volume import AIR_HU

_PADDING_HU = 2 * LOWEST_HU  # far below air, where the rest of the engine looks for padding
_PIXEL_FORMAT_TAGS = ("Rows", "Columns", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation")


def read_voxels(slices: list[Slice]) -> Array:
    """[slice, row, column], each slice with its own rescale. Whole CT numbers are int16, and all else is float32."""
    places: dict[Path, list[int]] = defaultdict(list)
    for k, one in enumerate(slices):
        if one.is_cut_short:
            raise InputError(f"{one.path} is truncated: its pixels are incomplete. Copy or export the series again.")
        places[one.path].append(k)
    first, rescales = slices[0], [_rescale(one) for one in slices]
    is_ct = first.tag("Modality") == "CT"
    is_whole = is_ct and all(value.is_integer() for rescale in rescales for value in rescale)
    voxels = np.empty((len(slices), first.header.Rows, first.header.Columns), np.int16 if is_whole else np.float32)

    def read_file(path: Path) -> None:
        frames, are_rescaled = _decoded(slices[places[path][0]])
        for k in places[path]:
            values, (slope, intercept) = frames[slices[k].frame], rescales[k]
            if not are_rescaled:
                values = values * (np.float32 if is_whole else np.float64)(slope) + intercept
            voxels[k] = np.clip(values, -(2**15), 2**15 - 1) if is_whole else values
            if is_ct and (padding := _high_padding(values, slices[k])) is not None:
                voxels[k][padding] = _PADDING_HU

    parallel_map(read_file, places)
    return voxels


def have_same_pixels(first: Slice, second: Slice) -> bool:
    """Frames of one file are never copies of each other."""
    if first.path == second.path:
        return False
    if first.frame_count > 1 or second.frame_count > 1:  # files that share a UID, as others are told apart before
        return first.frame == second.frame
    return np.array_equal(read_voxels([first]), read_voxels([second]))


def _rescale(one: Slice) -> tuple[float, float]:
    try:
        rescale = float(one.tag("RescaleSlope") or 1), float(one.tag("RescaleIntercept") or 0)
    except (TypeError, ValueError):
        rescale = np.nan, np.nan
    if not np.isfinite(rescale).all():
        raise InputError(f"{one.path} is damaged: its Rescale Slope or Rescale Intercept is not a number.")
    return rescale


def _decoded(one: Slice) -> tuple[Array, bool]:
    """[frame, row, column] of the slice's file, and whether their rescale has been applied.

    pydicom is the faster for plain pixels. SimpleITK decodes every common compression, which pydicom alone does not.
    """
    header = one.header
    deferred, shape = header.get_item(PIXEL_DATA, keep_deferred=True), (one.frame_count, header.Rows, header.Columns)
    try:
        if not header.file_meta.TransferSyntaxUID.is_compressed:
            return pixel_array(header).reshape(shape), False
        if _suits_gdcm(one):
            return read_with_gdcm(one.path).reshape(shape), True
        return _read_without_header(one).reshape(shape), False
    except (OSError, MemoryError):
        raise
    except Exception as error:  # each decoder fails in its own ways
        encoding = uid.UID(str(header.file_meta.TransferSyntaxUID)).name
        raise InputError(f"The pixels of {one.path} ({encoding}) cannot be decoded: it may be damaged.") from error
    finally:
        header[PIXEL_DATA] = deferred  # or every header would keep its pixels in memory


def _suits_gdcm(one: Slice) -> bool:
    """SimpleITK's reader gives all frames one rescale, inverts MONOCHROME1, and refuses a slice spacing of 0."""
    is_plain = one.tag("SOPClassUID") == uid.CTImageStorage and one.tag("PhotometricInterpretation") == "MONOCHROME2"
    return bool(is_plain and one.tag("SpacingBetweenSlices") != 0)


def _read_without_header(one: Slice) -> Array:
    """Through a temporary file that holds only the pixels."""
    bare = Dataset()
    bare.file_meta = FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = one.header.file_meta.TransferSyntaxUID
    for keyword in _PIXEL_FORMAT_TAGS:
        setattr(bare, keyword, one.tag(keyword))
    bare.SOPClassUID, bare.SOPInstanceUID = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage, uid.generate_uid()
    bare.NumberOfFrames, bare.SamplesPerPixel, bare.PhotometricInterpretation = one.frame_count, 1, "MONOCHROME2"
    bare[PIXEL_DATA] = one.header[PIXEL_DATA]
    with tempfile.TemporaryDirectory(prefix="mgrf-") as folder:
        bare.save_as(Path(folder, "pixels.dcm"), enforce_file_format=True)
        return read_with_gdcm(Path(folder, "pixels.dcm"))


def read_with_gdcm(path: Path) -> Array:
    with readable_by_itk(path) as name:
        return volume_buffer(sitk.ReadImage(name, imageIO="GDCMImageIO"))


def _high_padding(values: Array, one: Slice) -> Array | None:
    """Where a rescaled slice has declared padding that would pass for tissue. Tissue or metal may share its value, so
    only what is joined to a corner of the slice counts."""
    corners = np.ix_([0, -1], [0, -1])
    if values[corners].max() <= AIR_HU:
        return None
    limits = [one.tag(keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    if not (limits := [limit for limit in limits if isinstance(limit, int)]):
        return None
    slope, intercept = _rescale(one)
    # Writers mix up the signed and unsigned forms of these tags.
    ends = np.array(limits).astype(np.int16 if one.tag("PixelRepresentation") else np.uint16) * slope + intercept
    if ends.max() <= AIR_HU:
        return None
    from scipy import ndimage  # slow to import, and rarely needed

    regions = ndimage.label(np.abs(values - ends.mean()) < (np.ptp(ends) + abs(slope)) / 2)[0]
    return np.isin(regions, regions[corners][regions[corners] > 0])
