"""The scans in the scene that can be chosen, and the pair to offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import inf

import slicer

from mgrf_registration.chest.scan import ScanInfo
from MGRFRegistrationLib.scene.dates import dated_info
from MGRFRegistrationLib.scene.nodes import Node, is_scratch
from MGRFRegistrationLib.scene.scan_info import is_derived

_WIDEST_MASK_RANGE = 255
_VOLUME = "vtkMRMLScalarVolumeNode"


@dataclass(frozen=True)
class ListedScan:
    node: Node
    info: ScanInfo


def listed_scans() -> list[ListedScan]:
    """By patient, then by date; the undated come last, in the order of their loading."""
    scans = [ListedScan(node, dated_info(node)) for node in slicer.util.getNodesByClass(_VOLUME) if _is_scan(node)]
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
    return one_scan_a_day(scans)[-2:]


def one_scan_a_day(scans: list[ListedScan], preferred: Sequence[Node] = ()) -> list[ListedScan]:
    """In order of date: a preferred one, or else the CT with the thinnest slices. Undated scans are left out."""
    ranked = sorted(
        scans, key=lambda scan: (scan.node in preferred, -(scan.info.slice_thickness_mm or inf)), reverse=True
    )
    by_day = {scan.info.scan_date: scan for scan in ranked[::-1] if scan.info.scan_date and _may_be_ct(scan.node)}
    return [by_day[day] for day in sorted(by_day)]


def _may_be_ct(node: Node) -> bool:
    low, high = image.GetScalarRange() if (image := node.GetImageData()) else (0, 0)
    return bool(high - low > _WIDEST_MASK_RANGE)


def _is_scan(node: Node) -> bool:
    is_ours = is_scratch(node) or is_derived(node)
    return node.GetClassName() == _VOLUME and not node.GetHideFromEditors() and not is_ours
