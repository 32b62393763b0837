"""The scans in the scene that can be chosen, and the pair to offer."""

from dataclasses import dataclass
from datetime import date
from math import inf

import slicer

from mgrf_registration.chest.scan import ScanInfo
from MGRFRegistrationLib.scene.nodes import Node, is_scratch
from MGRFRegistrationLib.scene.scan_info import scan_info_of

DERIVED_ATTRIBUTE = "MGRFRegistration.Derived"  # on exported maps and warped scans, which must not be measured
_WIDEST_MASK_RANGE = 255
_VOLUME = "vtkMRMLScalarVolumeNode"


@dataclass(frozen=True)
class ListedScan:
    node: Node
    info: ScanInfo


def listed_scans() -> list[ListedScan]:
    """By patient, then by date; the undated come last, in the order of their loading."""
    scans = [ListedScan(node, scan_info_of(node)) for node in slicer.util.getNodesByClass(_VOLUME) if _is_scan(node)]
    patients = [scan.info.patient_id for scan in scans]
    return sorted(scans, key=lambda scan: (patients.index(scan.info.patient_id), scan.info.scan_date or date.max))


def pair_to_offer(scans: list[ListedScan]) -> list[ListedScan]:
    """The baseline and the follow-up, or neither.

    Two scans are a pair, unless they are known to be of one day. Of more scans of one patient, the last two days are
    taken, each with its thinnest slices.
    """
    scans = [scan for scan in scans if _may_be_ct(scan.node)]
    days = sorted({scan.info.scan_date for scan in scans if scan.info.scan_date})
    if len(scans) == 2 and not all(scan.info.scan_date for scan in scans):
        return scans
    if len(days) < 2 or (len(scans) > 2 and len({scan.info.patient_id for scan in scans}) > 1):
        return []
    thinnest_first = sorted(scans, key=lambda scan: scan.info.slice_thickness_mm or inf)
    return [next(scan for scan in thinnest_first if scan.info.scan_date == day) for day in days[-2:]]


def _may_be_ct(node: Node) -> bool:
    low, high = image.GetScalarRange() if (image := node.GetImageData()) else (0, 0)
    return bool(high - low > _WIDEST_MASK_RANGE)


def _is_scan(node: Node) -> bool:
    is_ours = is_scratch(node) or node.GetAttribute(DERIVED_ATTRIBUTE)
    return node.GetClassName() == _VOLUME and not node.GetHideFromEditors() and not is_ours
