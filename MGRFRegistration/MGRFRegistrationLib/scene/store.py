"""What a scene keeps of the module: one node of options, and a record node for each pair of scans and each study.

Format 2 only added fields, so a scene of format 1 is read as it is.
"""

import json
from collections.abc import Sequence
from typing import Any

import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.store.versions import FORMAT_VERSION
from MGRFRegistrationLib.scene.nodes import Node

_CLASS, _MODULE = "vtkMRMLScriptedModuleNode", "MGRFRegistration"
_RECORD_ATTRIBUTE = "MGRFRegistration.Record"
_STUDY_ATTRIBUTE = "MGRFRegistration.Study"
_PAIR, _LONE = "1", "baseline alone"  # the values of the first


def options_node() -> Node:
    return slicer.mrmlScene.GetSingletonNode(_MODULE, _CLASS) or _add_node(singleton=True)


def records() -> list[Node]:
    return [node for node in slicer.util.getNodesByClass(_CLASS) if node.GetAttribute(_RECORD_ATTRIBUTE)]


def scans_of(node: Node) -> list[Node | None]:
    return [node.GetNodeReference(side) for side in SIDES]


def chosen_scans() -> list[Node | None]:
    return scans_of(options_node())


def chosen_record() -> Node | None:
    return record_for(chosen_scans())


def record_for(scans: list[Node | None]) -> Node | None:
    """A baseline alone may have a record too, which differs from that of a pair whose follow-up was deleted."""
    found = (node for node in records() if scans_of(node) == scans and (all(scans) or is_lone(node)))
    return next(found, None) if scans[0] else None


def is_lone(record: Node) -> bool:
    return bool(record.GetAttribute(_RECORD_ATTRIBUTE) == _LONE)


def set_scans(node: Node, scans: list[Node | None]) -> None:
    for side, scan in zip(SIDES, scans, strict=True):
        node.SetNodeReferenceID(side, scan and scan.GetID())


def add_record(scans: list[Node | None]) -> Node:
    record = _add_node(singleton=False)
    assign_record(record, scans)
    return record


def assign_record(record: Node, scans: list[Node | None]) -> None:
    record.SetAttribute(_RECORD_ATTRIBUTE, _PAIR if all(scans) else _LONE)
    set_scans(record, scans)


def study_for(scans: Sequence[Node | None]) -> Node | None:
    """The record of the first study that has one of the scans. No scan is in two."""
    studies = [node for node in slicer.util.getNodesByClass(_CLASS) if node.GetAttribute(_STUDY_ATTRIBUTE)]
    return next((study for scan in scans for study in studies if scan in scans_in(study).values()), None)


def add_study() -> Node:
    study = _add_node(singleton=False)
    study.SetAttribute(_STUDY_ATTRIBUTE, "1")
    return study


def scans_in(study: Node | None) -> dict[str, Node]:
    """By a key that stays with each scan, also while it is left out."""
    return {key: scan for key in read(study, "members") or () if study and (scan := study.GetNodeReference(key))}


def set_scans_in(study: Node, scans: Sequence[Node]) -> None:
    known = [f"scan{number}" for number in range(read(study, "scanCount") or 0)]
    keys = {study.GetNodeReference(key): key for key in known}
    for scan in scans:
        if scan not in keys:
            known.append(f"scan{len(known)}")
            keys[scan] = known[-1]
            study.SetNodeReferenceID(known[-1], scan.GetID())
    write(study, "scanCount", len(known))
    write(study, "members", [keys[scan] for scan in scans])


def side_nodes(record: Node | None, side: str) -> list[Node]:
    """The points and outlines that belong to one of the record's scans."""
    role = f"{side}Side"
    count = record.GetNumberOfNodeReferences(role) if record else 0
    return [node for n in range(count) if record and (node := record.GetNthNodeReference(role, n))]


def add_side_node(record: Node, side: str, node: Node) -> None:
    if node not in side_nodes(record, side):
        record.AddNodeReferenceID(f"{side}Side", node.GetID())


def is_too_new(node: Node) -> bool:
    return int(node.GetParameter("formatVersion") or 0) > FORMAT_VERSION


def too_new_message() -> str:
    return _("This scene was saved by a newer MGRFRegistration. Update the extension to go on with it.")


def read(node: Node | None, key: str) -> Any:
    """None if nothing is stored."""
    text = "" if node is None or is_too_new(node) else node.GetParameter(key)
    return json.loads(text) if text else None


def write(node: Node, key: str, value: Any) -> None:
    if is_too_new(node):
        raise InputError(too_new_message())
    modifying = node.StartModify()
    node.SetParameter("formatVersion", str(FORMAT_VERSION))
    node.SetParameter(key, json.dumps(value))
    node.EndModify(modifying)


def _add_node(*, singleton: bool) -> Node:
    node = slicer.vtkMRMLScriptedModuleNode()
    node.SetName(_MODULE if singleton else f"{_MODULE} review")
    node.SetAttribute("ModuleName", _MODULE)
    if singleton:
        node.SetSingletonTag(_MODULE)
    return slicer.mrmlScene.AddNode(node)
