"""The nodules of one scan as a binary DICOM Segmentation."""

from collections.abc import Sequence
from itertools import batched

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import CTImageStorage

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.version import VERSION
from mgrf_registration.formats.dicom.writing import header
from mgrf_registration.formats.dicom.writing.source import Source, references_to
from mgrf_registration.formats.segments import Segment
from mgrf_registration.geometry.grid import Grid

_SERIES_NUMBER = 9001
_SEGMENTED = Code("113076", "DCM", "Segmentation")


def segmentation_of(source: Source, grid: Grid, segments: Sequence[Segment]) -> hd.seg.Segmentation:
    """`grid` has the planes of `source.grid`, and may have finer pixels."""
    is_present = np.zeros((grid.shape[0], 1, 1, len(segments)), np.uint8)
    for number, segment in enumerate(segments):
        is_present[segment.box[0], 0, 0, number] = segment.mask.any(axis=(1, 2))
    planes = np.flatnonzero(is_present.any(axis=(1, 2, 3)))
    positions = np.array([source.plane_of(grid, k)[0] for k in planes.tolist()])
    # highdicom takes all segments on all planes at full size, which is gigabytes. So it lays out frames of one pixel.
    made = hd.seg.Segmentation(
        [_first_image(source)],
        is_present[planes],
        hd.seg.SegmentationTypeValues.BINARY,
        [_description(number, segment) for number, segment in enumerate(segments, 1)],
        content_label="NODULES",
        content_description=header.RESEARCH_NOTICE,
        pixel_measures=_pixel_measures(source, grid),
        plane_positions=[hd.PlanePositionSequence("PATIENT", position.tolist()) for position in positions],
        **header.new_series(_SERIES_NUMBER, f"Nodule outlines, {source.dated_title} (research)"),
    )
    frames = []
    # For a single segment highdicom may name it once for all frames, where some readers do not look.
    shared = made.SharedFunctionalGroupsSequence[0].pop("SegmentIdentificationSequence", None)
    for groups in made.PerFrameFunctionalGroupsSequence:
        if shared:
            groups[shared.tag] = shared
        position = np.array(groups.PlanePositionSequence[0].ImagePositionPatient)
        k = int(planes[np.abs(positions - position).max(axis=1).argmin()])
        frames.append((segments[groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber - 1], k))
        groups.DerivationImageSequence = [_derivation(source, grid, k)]
    made.Rows, made.Columns = grid.shape[1:]
    made.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence = _pixel_measures(source, grid)
    made.ContentCreatorName = None
    # Eight frames of any size fill whole bytes.
    packed = (np.packbits([_frame(*one, grid) for one in eight], bitorder="little") for eight in batched(frames, 8))
    made.PixelData = b"".join(part.tobytes() for part in packed)
    made.SegmentsOverlap = "YES" if _overlap(segments) else "NO"
    made.SourceImageSequence = references_to(source.stack.slices, with_frames=False)
    made.ReferencedSeriesSequence[0].ReferencedInstanceSequence = references_to(source.stack.slices, with_frames=False)
    header.file_under(made, source)
    return made


def tracking_of(segment: Segment) -> tuple[str, str]:
    """The ID and the UID. A solid part has its own, since it is measured on its own."""
    nodule = segment.finding.tracking_uid
    return header.one_line(segment.name), header.lasting_uid(nodule, "solid") if segment.is_solid_part else nodule


def _first_image(source: Source) -> Dataset:
    first = source.stack.slices[0]
    image = header.stand_in(source, first.header)
    image.SOPClassUID = CTImageStorage  # which, unlike an enhanced file, needs no functional groups
    image.Rows, image.Columns = source.grid.shape[1:]
    image.FrameOfReferenceUID = source.frame_of_reference
    image.ImagePositionPatient = header.decimals(first.position)
    image.ImageOrientationPatient = header.decimals(first.orientation)
    image.PixelSpacing, image.SliceThickness = header.decimals(first.pixel_spacing), None
    image.PositionReferenceIndicator = first.tag("PositionReferenceIndicator")
    image.LossyImageCompression = "01" if first.tag("LossyImageCompression") == "01" else "00"
    return image


def _pixel_measures(source: Source, grid: Grid) -> hd.PixelMeasuresSequence:
    """A frame is as thick as the step to the next, so that readers compute the right volume from either."""
    step = round(float(grid.steps[0] @ source.stack.middle.normal), 6)
    spacing = np.array(source.stack.slices[0].pixel_spacing) * source.grid.shape[1] / grid.shape[1]
    return hd.PixelMeasuresSequence(spacing.tolist(), slice_thickness=step, spacing_between_slices=step)


def _description(number: int, segment: Segment) -> hd.seg.SegmentDescription:
    label, (tracking_id, tracking_uid) = segment.finding.label, tracking_of(segment)
    return hd.seg.SegmentDescription(
        number,
        header.short_text(label, segment.name.removeprefix(label)),
        codes.SCT.MorphologicallyAbnormalStructure,
        codes.SCT.Nodule,
        hd.seg.SegmentAlgorithmTypeValues.SEMIAUTOMATIC,
        hd.AlgorithmIdentificationSequence(header.MAKER, codes.DCM.ArtificialIntelligence, VERSION),
        tracking_id=tracking_id,
        tracking_uid=tracking_uid,
        anatomic_regions=[codes.SCT.Lung],
        display_color=hd.color.CIELabColor.from_rgb(*segment.rgb),
    )


def _derivation(source: Source, grid: Grid, k: int) -> Dataset:
    _, nearest, is_same = source.plane_of(grid, k)
    (reference,) = references_to([nearest])
    reference.PurposeOfReferenceCodeSequence = header.coded(codes.DCM.SourceImageForImageProcessingOperation)
    reference.SpatialLocationsPreserved = "YES" if is_same else "NO"
    item = Dataset()
    item.DerivationCodeSequence = header.coded(_SEGMENTED)
    item.SourceImageSequence = [reference]
    return item


def _frame(segment: Segment, k: int, grid: Grid) -> Array:
    pixels = np.zeros(grid.shape[1:], bool)
    pixels[segment.box[1:]] = segment.mask[k - segment.box[0].start]
    return pixels


def _overlap(segments: Sequence[Segment]) -> bool:
    voxels = np.vstack([np.argwhere(one.mask) + [part.start for part in one.box] for one in segments])
    return len(np.unique(np.ravel_multi_index(tuple(voxels.T), voxels.max(axis=0) + 1))) < len(voxels)
