"""Segments as Slicer's .seg.nrrd: a label image with the segments' names and colours in its header."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from mgrf_registration.base.arrays import Array
from mgrf_registration.formats.itk import image_from_volume
from mgrf_registration.formats.itk_paths import writable_by_itk
from mgrf_registration.formats.segments import Segment
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume


def write_seg_nrrd(grid: Grid, segments: Sequence[Segment], path: Path) -> None:
    """Cropped to the segments, which are labelled from 1. One that overlaps another goes in a further layer."""
    boxes = np.array([[(part.start, part.stop) for part in segment.box] for segment in segments])
    first = boxes[:, :, 0].min(axis=0)
    grid = grid.crop(tuple(map(slice, first, boxes[:, :, 1].max(axis=0))))
    layers: list[Array] = []
    fields = {
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    for index, (segment, ends) in enumerate(zip(segments, boxes - first[:, None], strict=True)):
        box = tuple(slice(*pair) for pair in ends)
        layer = next((n for n, labels in enumerate(layers) if not labels[box][segment.mask].any()), len(layers))
        if layer == len(layers):
            layers.append(np.zeros(grid.shape, np.min_scalar_type(len(segments))))
        layers[layer][box][segment.mask] = index + 1
        about = {
            "ID": f"Segment_{index + 1}",
            "Name": " ".join(segment.name.split()),
            "Color": " ".join(f"{value / 255:.3f}" for value in segment.rgb),
            "LabelValue": index + 1,
            "Layer": layer,
            "Extent": " ".join(f"{start} {stop - 1}" for start, stop in ends[::-1]),
        }
        fields |= {f"Segment{index}_{key}": str(value) for key, value in about.items()}
    images = [image_from_volume(Volume(labels, grid)) for labels in layers]
    image = sitk.Compose(images) if len(images) > 1 else images[0]
    for key, value in fields.items():
        image.SetMetaData(key, value)
    try:
        with writable_by_itk(path) as name:
            sitk.WriteImage(image, name, True, 1)
            sitk.ReadImage(name)  # ITK does not notice if the disk fills as it closes the file
    except RuntimeError as error:
        raise OSError(f"{path.name} could not be written. Is the disk full?") from error
