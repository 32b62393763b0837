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
from mgrf_registration.formats.dicom.tags import tag_value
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
        frames = _stored_frames(slices[places[path][0]])
        for k in places[path]:
            stored, (slope, intercept) = frames[slices[k].frame], rescales[k]
            values = stored * (np.float32 if is_whole else np.float64)(slope) + intercept
            voxels[k] = np.clip(values, -(2**15), 2**15 - 1, out=values) if is_whole else values
            if is_ct:
                _lower_padding(voxels[k], stored, slices[k].header)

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


def _stored_frames(one: Slice) -> Array:
    """[frame, row, column] of the slice's file, before any rescale."""
    header = one.header
    deferred = header.get_item(PIXEL_DATA, keep_deferred=True)
    try:
        frames = _decompressed(one) if header.file_meta.TransferSyntaxUID.is_compressed else pixel_array(header)
        return frames.reshape(one.frame_count, header.Rows, header.Columns)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # each decoder fails in its own ways
        encoding = uid.UID(str(header.file_meta.TransferSyntaxUID)).name
        raise InputError(f"The pixels of {one.path} ({encoding}) cannot be decoded: it may be damaged.") from error
    finally:
        header[PIXEL_DATA] = deferred  # or every header would keep its pixels in memory


def _decompressed(one: Slice) -> Array:
    """SimpleITK decodes every common compression, which pydicom alone does not. It also applies a rescale, which is
    undone here. From a header that it would misread or refuse, it gets the pixels alone."""
    is_plain = one.tag("SOPClassUID") == uid.CTImageStorage and one.tag("PhotometricInterpretation") == "MONOCHROME2"
    if is_plain and one.tag("SpacingBetweenSlices") != 0:
        slope, intercept = _rescale(one)
        return np.asarray(np.rint((_read_with_gdcm(one.path) - np.float32(intercept)) / np.float32(slope)))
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
        return _read_with_gdcm(Path(folder, "pixels.dcm"))


def _read_with_gdcm(path: Path) -> Array:
    with readable_by_itk(path) as name:
        return volume_buffer(sitk.ReadImage(name, imageIO="GDCMImageIO"))


def _lower_padding(values: Array, stored: Array, header: Dataset) -> None:
    """Put declared padding below air if it is not there yet. Tissue or metal may share its value, so only what is
    joined to a corner of the slice counts."""
    limits = [tag_value(header, keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    # Writers mix up the signed and unsigned forms of these tags.
    kind = np.int16 if header.get("PixelRepresentation") else np.uint16
    limits = np.array([limit for limit in limits if isinstance(limit, int)]).astype(kind).tolist()
    if not limits:
        return
    corners = np.ix_([0, -1], [0, -1])
    is_padded = (stored[corners] >= min(limits)) & (stored[corners] <= max(limits))
    if (is_padded & (values[corners] > AIR_HU)).any():
        from scipy import ndimage  # slow to import, and rarely needed

        regions = ndimage.label((stored >= min(limits)) & (stored <= max(limits)))[0]
        values[np.isin(regions, regions[corners][is_padded])] = _PADDING_HU
