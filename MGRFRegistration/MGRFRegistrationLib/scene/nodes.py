"""Making and finding MRML nodes."""

from typing import Any

import slicer

type Node = Any  # the wrapped classes carry no type information
type Rgb = tuple[float, float, float]
_UNLISTED = slicer.vtkMRMLSubjectHierarchyConstants.GetSubjectHierarchyExcludeFromTreeAttributeName()


def add_node(class_name: str, name: str) -> Node:
    return slicer.mrmlScene.AddNewNodeByClass(class_name, slicer.mrmlScene.GenerateUniqueName(name))


def add_scratch_node(class_name: str, name: str, *, hidden: bool = True) -> Node:
    """A node that serves the views alone: it is not saved, nor listed in the Data module.

    Shown volumes, point lists being placed and plots must not be `hidden`, for Slicer's own selectors follow them.
    """
    scene, node = slicer.mrmlScene, getattr(slicer, class_name)()
    node.SetName(name)
    node.SetSaveWithScene(False)
    node.SetHideFromEditors(hidden)
    node.SetAttribute(_UNLISTED, "1")
    scene.AddNode(node)
    # The Data module's item is saved even though its node is not.
    if item := scene.GetSubjectHierarchyNode().GetItemByDataNode(node):
        scene.GetSubjectHierarchyNode().SetItemAttribute(item, _UNLISTED, "1")
    if node.IsA("vtkMRMLDisplayableNode") and not node.IsA("vtkMRMLTransformNode"):
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().SetSaveWithScene(False)
    return node


def is_scratch(node: Node) -> bool:
    return bool(node.GetAttribute(_UNLISTED)) and not node.GetSaveWithScene()


def add_point_list(name: str, colour: Rgb) -> Node:
    node = add_node("vtkMRMLMarkupsFiducialNode", name)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetSelectedColor(colour)
    node.GetDisplayNode().SetGlyphType(slicer.vtkMRMLMarkupsDisplayNode.Cross2D)  # thin, so that the vessel shows
    return node


def is_in_scene(node: Node | None) -> bool:
    return node is not None and slicer.mrmlScene.GetNodeByID(node.GetID()) is node


def remove_nodes(*nodes: Node | None) -> None:
    """With their display nodes. Nodes that are gone already are passed over."""
    for node in filter(is_in_scene, filter(None, nodes)):
        displays = display_nodes(node) if node.IsA("vtkMRMLDisplayableNode") else []
        if node.IsA("vtkMRMLVolumeNode"):
            _take_out_of_views(node)
        for each in (node, *displays):
            if is_in_scene(each):
                slicer.mrmlScene.RemoveNode(each)


def _take_out_of_views(volume: Node) -> None:
    """A view's controller would otherwise put the next volume of its list in the place of one that goes."""
    for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
        if layers.GetForegroundVolumeID() == volume.GetID():
            layers.SetForegroundVolumeID(None)
        if layers.GetBackgroundVolumeID() == volume.GetID():
            layers.SetBackgroundVolumeID(None)


def display_nodes(node: Node) -> list[Node]:
    return [display for n in range(node.GetNumberOfDisplayNodes()) if (display := node.GetNthDisplayNode(n))]


class ScratchNodes:
    """Scratch nodes by role, made when first asked for, and again if the user deletes one."""

    def __init__(self) -> None:
        self._nodes: dict[str, Node] = {}

    def find(self, role: str) -> Node | None:
        return node if is_in_scene(node := self._nodes.get(role)) else None

    def get(self, role: str, class_name: str, *, hidden: bool = True) -> Node:
        self._nodes[role] = self.find(role) or add_scratch_node(class_name, role, hidden=hidden)
        return self._nodes[role]

    def remove(self, *roles: str) -> None:
        """All of them if no role is named."""
        remove_nodes(*[self._nodes.pop(role, None) for role in roles or list(self._nodes)])
