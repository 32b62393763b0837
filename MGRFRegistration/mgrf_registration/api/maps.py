"""The maps and checkerboards of a result."""

import SimpleITK as sitk
from PIL.Image import Image

from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.itk import image_from_volume
from mgrf_registration.pair.maps import ReviewMaps
from mgrf_registration.report.pictures import STAGES_SHOWN, checkerboard_strip


def compute_map(result: RegisteredPair, name: str) -> sitk.Image:
    """One of `pair.maps.MAPS`, on a working grid of the baseline. Outside the lungs it is NaN."""
    return image_from_volume(maps_of(result).compute(name))


def maps_of(result: RegisteredPair) -> ReviewMaps:
    """For several maps, which then share their preparation."""
    baseline, followup = result.scans
    return ReviewMaps(result, baseline.volume, followup.volume)


def checkerboard(result: RegisteredPair, stage: str = "after") -> Image:
    """An axial, a coronal and a sagittal checkerboard in a row, "before" or "after" the registration."""
    if stage not in STAGES_SHOWN:
        raise InputError(f"There is no stage {stage!r}. Choose from: {', '.join(STAGES_SHOWN)}.")
    baseline, followup = result.scans
    return checkerboard_strip(baseline.volume, followup.volume, result, stage)
