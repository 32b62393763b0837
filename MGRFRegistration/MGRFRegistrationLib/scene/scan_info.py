"""A scan's date and patient: from the subject hierarchy, where Slicer's DICOM module puts them."""

from contextlib import suppress
from datetime import date

import slicer

from mgrf_registration.chest.scan import Scan, ScanInfo
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.volumes import add_volume_node


def scan_info_of(node: Node) -> ScanInfo:
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    item = hierarchy.GetItemByDataNode(node)

    def tag(keyword: str) -> str | None:
        name = f"DICOM.{keyword}"
        if not item:
            return None
        return hierarchy.GetItemAttribute(item, name) or hierarchy.GetAttributeFromItemAncestor(item, name) or None

    patient_id, patient_name = tag("PatientID"), tag("PatientName")
    # Slicer makes these up for a series that has none.
    if patient_id == f"Patient-{tag('StudyInstanceUID')}":
        patient_id = None
    if patient_name == "No name":
        patient_name = None
    scan_date = _date(tag("SeriesDate")) or _date(tag("StudyDate"))
    return ScanInfo(scan_date=scan_date, patient_id=patient_id, patient_name=patient_name)


def add_scan_node(scan: Scan, name: str) -> Node:
    node, info = add_volume_node(scan.volume, name), scan.info
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    item = hierarchy.GetItemByDataNode(node) or hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)
    day = info.scan_date and f"{info.scan_date:%Y%m%d}"
    for keyword, value in (("SeriesDate", day), ("PatientID", info.patient_id), ("PatientName", info.patient_name)):
        if value:
            hierarchy.SetItemAttribute(item, f"DICOM.{keyword}", value)
    return node


def _date(text: str | None) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text or "")
    return None
