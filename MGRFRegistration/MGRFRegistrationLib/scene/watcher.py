"""Turns the many events of the scene into one signal that the review may have changed."""

from collections.abc import Iterator
from contextlib import contextmanager

import slicer
import vtk

from mgrf_registration.base.sides import SIDES
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.events import Observations, Signal, make_timer
from MGRFRegistrationLib.scene.nodes import Node


class SceneWatcher:
    def __init__(self) -> None:
        self.changed = Signal()
        self.closing = Signal()  # the scene is about to be emptied
        self._edit_depth = 0
        self._soon = make_timer(self._announce)
        self._of_scene, self._of_nodes = Observations(), Observations()
        scene = slicer.mrmlScene
        node_events = (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent)
        self._of_scene.add(scene, node_events, self._announce_later)
        self._of_scene.add(scene, [scene.StartCloseEvent], self._on_close)
        self._observe_nodes()

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Group changes: `changed` is emitted once, when the outermost group ends."""
        self._edit_depth += 1
        try:
            yield
        finally:
            self._edit_depth -= 1
            self._announce()

    def close(self) -> None:
        self._on_close()
        self._of_scene.clear()
        self._of_nodes.clear()
        self._soon.stop()

    def _announce_later(self, _caller: Node) -> None:
        """Listeners add and remove nodes, which is unsafe while the scene is still handling someone else's change."""
        if not self._edit_depth:
            self._soon.start()

    def _announce(self) -> None:
        if not self._edit_depth and not slicer.mrmlScene.IsBatchProcessing():
            self._observe_nodes()
            self.changed.emit()

    def _observe_nodes(self) -> None:
        self._of_nodes.clear()
        record, modified = store.chosen_record(), vtk.vtkCommand.ModifiedEvent
        study = store.study_for(store.chosen_scans())
        references = (slicer.vtkMRMLNode.ReferenceAddedEvent, slicer.vtkMRMLNode.ReferenceModifiedEvent)
        for node in filter(None, (store.options_node(), record, study)):
            self._of_nodes.add(node, (modified, *references), self._announce_later)
        for scan in {*filter(None, store.chosen_scans()), *store.scans_in(study).values()}:
            events = (modified, scan.ImageDataModifiedEvent, scan.TransformModifiedEvent)
            self._of_nodes.add(scan, events, self._announce_later)
        for node in (node for side in SIDES for node in store.side_nodes(record, side)):
            if node.IsA("vtkMRMLMarkupsNode"):
                events = (node.PointModifiedEvent, node.PointRemovedEvent, node.TransformModifiedEvent)
                self._of_nodes.add(node, events, self._announce_later)

    def _on_close(self, _scene: Node = None) -> None:
        self._edit_depth += 1  # nothing is announced of a scene that is going
        try:
            self.closing.emit()
        finally:
            self._edit_depth -= 1
