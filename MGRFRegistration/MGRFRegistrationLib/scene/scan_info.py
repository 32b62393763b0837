"""A scan node's date, protocol and patient."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.formats.dicom.tags import scan_info_from_tags
from mgrf_registration.store.json_values import fields_from_json, fields_to_json
from MGRFRegistrationLib.scene.dicom_files import SOURCE_ATTRIBUTE, image_numbers_in, source_files, source_path
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.volumes import PlacedImage, add_volume_node

DERIVED_ATTRIBUTE = "MGRFRegistration.Derived"
_KEPT_ATTRIBUTE = "MGRFRegistration.ScanInfo"


class _Header(NamedTuple):
    info: ScanInfo
    is_warped: bool


def scan_info_of(node: Node) -> ScanInfo:
    """From the node's DICOM file. Without one, from what the node has kept of it, or else the subject hierarchy."""
    if header := _header_of(node):
        _keep(node, header.info)  # a saved scene may be opened where the file is not
        return header.info
    filed = _from_hierarchy(node)
    kept = node.GetAttribute(_KEPT_ATTRIBUTE)
    return replace(_parse(kept), patient_id=filed.patient_id, patient_name=filed.patient_name) if kept else filed


def is_derived(node: Node) -> bool:
    """Whether it is a map or a warped scan of ours, even one that came back through DICOM. It must not be measured."""
    if not node.GetAttribute(DERIVED_ATTRIBUTE) and (header := _header_of(node)) and header.is_warped:
        node.SetAttribute(DERIVED_ATTRIBUTE, "1")
    return bool(node.GetAttribute(DERIVED_ATTRIBUTE))


def why_derived(node: Node) -> str:
    text = _("{name} was made by this module, and is no scan.").format(name=node.GetName())
    return f"{text} {WARPED_CAUTION}" if is_derived(node) else ""


def scan_to_measure(node: Node) -> Scan:
    """As displayed, but never warped by one of our results."""
    if reason := why_derived(node):
        raise InputError(reason)
    return Scan(PlacedImage.of(node).volume, scan_info_of(node))


def add_scan_node(scan: Scan, name: str) -> Node:
    node, info = add_volume_node(scan.volume, name), scan.info
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    item = hierarchy.GetItemByDataNode(node) or hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)
    for keyword, value in (("PatientID", info.patient_id), ("PatientName", info.patient_name)):
        if value:
            hierarchy.SetItemAttribute(item, f"DICOM.{keyword}", value)
    node.SetAttribute(SOURCE_ATTRIBUTE, info.path)
    _keep(node, info)
    return node


def with_source(scan: Scan, node: Node) -> Scan:
    """With its path, and its image numbers unless the slices are no longer where the files put them."""
    numbers, grid = scan.info.image_numbers or image_numbers_in(tuple(source_files(node))), scan.volume.grid
    if numbers:
        heights = grid.to_lps((np.array(grid.shape) - 1) * [[0, 0.5, 0.5], [1, 0.5, 0.5]]) @ numbers.normal
        ends = (numbers.heights_mm[0], numbers.heights_mm[-1])
        numbers = numbers if np.allclose(sorted(heights), ends, rtol=0, atol=grid.spacing[0] / 2) else None
    return replace(scan, info=replace(scan.info, image_numbers=numbers, path=source_path(node)))


def without_patient(scan: Scan) -> Scan:
    return replace(scan, info=replace(scan.info, patient_id=None, patient_name=None))


def _header_of(node: Node) -> _Header | None:
    name = next(iter(source_files(node, first_only=True)), None)
    try:
        return _read_header(name, Path(name).stat().st_mtime_ns) if name else None
    except OSError:
        return None


@lru_cache(maxsize=64)
def _read_header(path: str, _modified_ns: int) -> _Header | None:
    from pydicom import dcmread
    from pydicom.errors import InvalidDicomError

    from mgrf_registration.formats.dicom.stacks import WARPED_TYPE

    try:
        tags = dcmread(path, stop_before_pixels=True)
    except InvalidDicomError:
        return None
    return _Header(scan_info_from_tags(tags), WARPED_TYPE in str(tags.get("ImageType")))


def _from_hierarchy(node: Node) -> ScanInfo:
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    item, attributes = hierarchy.GetItemByDataNode(node), dict[str, str]()
    while item:
        found = {name: hierarchy.GetItemAttribute(item, name) for name in hierarchy.GetItemAttributeNames(item)}
        attributes = found | {name: text for name, text in attributes.items() if text}
        item = hierarchy.GetItemParent(item)
    return _from_attributes(tuple(attributes.items()))


@lru_cache(maxsize=64)
def _from_attributes(attributes: tuple[tuple[str, str], ...]) -> ScanInfo:
    def tag(keyword: str) -> str:
        return dict(attributes).get(f"DICOM.{keyword}", "")

    info = scan_info_from_tags(tag)
    # Slicer makes these up for a series that has none.
    if info.patient_id == f"Patient-{tag('StudyInstanceUID')}":
        info = replace(info, patient_id=None)
    return replace(info, patient_name=None) if info.patient_name == "No name" else info


def _keep(node: Node, info: ScanInfo) -> None:
    text = _text_of(info)
    if node.GetAttribute(_KEPT_ATTRIBUTE) != text:
        node.SetAttribute(_KEPT_ATTRIBUTE, text)


@lru_cache(maxsize=64)
def _text_of(info: ScanInfo) -> str:
    return json.dumps(fields_to_json(info, without=["path"]))  # which leaves the patient out


@lru_cache(maxsize=64)
def _parse(kept: str) -> ScanInfo:
    info: ScanInfo = fields_from_json(ScanInfo, json.loads(kept))
    return info
