"""The review of the chosen pair of scans. All of it lives in the scene; this class reads, writes and caches it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import slicer
import vtk
from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.result import Result
from MGRFRegistrationLib.events import Observations, Signal, make_timer
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.job import Job
from MGRFRegistrationLib.scene.jobs_of_scans import JobsOfScans
from MGRFRegistrationLib.scene.masks import mask_of
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.scan_info import scan_info_of
from MGRFRegistrationLib.scene.store import SIDES
from MGRFRegistrationLib.scene.volumes import LatestImage, PlacedImage
from MGRFRegistrationLib.worker.packing import unpack_result


class Review:
    """Options hold for every pair. Values and nodes belong to one pair, and return when it is chosen again."""

    def __init__(self) -> None:
        self.changed = Signal()
        self.closing = Signal()  # the scene is about to be emptied
        self.preview: Transform | None = None  # the affine of a registration that is still running
        self._images = {side: LatestImage() for side in SIDES}
        self._unpacked: tuple[str, Result | InputError] | None = None
        self._jobs = JobsOfScans(self.editing)
        self._editing = 0
        self._soon = make_timer(self._announce)
        self._of_scene, self._of_nodes = Observations(), Observations()
        scene = slicer.mrmlScene
        self._of_scene.add(
            scene, (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent), self._heard
        )
        self._of_scene.add(scene, [scene.StartCloseEvent], self._on_close)
        self._observe_nodes()

    def close(self) -> None:
        self._on_close()
        self._of_scene.clear()
        self._of_nodes.clear()
        self._soon.stop()

    # The scans

    @property
    def scan_nodes(self) -> list[Node | None]:
        return store.scans_of(store.options_node())

    def scan_node(self, side: str) -> Node | None:
        return self.scan_nodes[SIDES.index(side)]

    def scan_name(self, side: str) -> str:
        return node.GetName() if (node := self.scan_node(side)) else ""

    def choose_scans(self, baseline: Node | None, followup: Node | None) -> None:
        with self.editing():
            store.set_scans(store.options_node(), [baseline, followup])

    def image(self, side: str) -> PlacedImage:
        node = self.scan_node(side)
        if node is None:
            raise InputError(_("Choose a baseline and a follow-up scan."))
        return self._images[side].of(node)

    def scan(self, side: str) -> Scan:
        """As displayed, but never warped by one of our results. The voxels are the node's own: do not write to them."""
        return Scan(self.image(side).volume, scan_info_of(self.scan_node(side)))

    def mask(self, side: str) -> Volume | None:
        """The lung mask that the user chose."""
        return mask_of(node) if (node := self.node(f"{side}Mask")) else None

    def why_no_scans(self) -> str:
        """Empty if two usable scans are chosen."""
        if any(store.is_too_new(node) for node in (store.options_node(), self.record) if node):
            return store.too_new_message()
        try:
            self.image("baseline"), self.image("followup")
        except InputError as error:
            return str(error)
        is_same = self.scan_node("baseline") is self.scan_node("followup")
        return _("The baseline and the follow-up are the same scan.") if is_same else ""

    # What the scene keeps

    @property
    def record(self) -> Node | None:
        scans = self.scan_nodes
        return next((node for node in store.records() if all(scans) and store.scans_of(node) == scans), None)

    def option(self, key: str, default: Any) -> Any:
        return store.read(store.options_node(), key, default)

    def set_options(self, **options: Any) -> None:
        with self.editing():
            store.write(store.options_node(), options)

    def value(self, key: str, default: Any = None) -> Any:
        return store.read(self.record, key, default)

    def set_values(self, **values: Any) -> None:
        """Anything that JSON can hold. Node IDs change when a scene is loaded, so keep nodes with `set_node`."""
        with self.editing():
            store.write(self._record_to_write(), values)

    def node(self, role: str) -> Node | None:
        return record.GetNodeReference(role) if (record := self.record) else None

    def set_node(self, role: str, node: Node | None, *, side: str | None = None) -> None:
        """Markups or segments with a `side` are shown only where that scan is shown unwarped."""
        with self.editing():
            record = self._record_to_write()
            record.SetNodeReferenceID(role, node and node.GetID())
            if side and node:
                store.add_side_node(record, side, node)

    @contextmanager
    def editing(self) -> Iterator[None]:
        """`changed` is emitted once, when the outermost of these ends."""
        self._editing += 1
        try:
            yield
        finally:
            self._editing -= 1
            self._announce()

    def _record_to_write(self) -> Node:
        if reason := self.why_no_scans():
            raise InputError(reason)
        return self.record or store.add_record(self.scan_nodes)

    # The result

    @property
    def result(self) -> Result | None:
        """None unless the scans are still as they were registered. It may have failed: see its verdict."""
        found = self._find_result()
        return found if isinstance(found, Result) else None

    def why_no_result(self) -> str:
        found = self._find_result()
        return "" if isinstance(found, Result) else found

    def require_result(self) -> Result:
        found = self._find_result()
        if not isinstance(found, Result):
            raise InputError(found)
        return found

    def why_not_aligned(self) -> str:
        """Empty if there is a result that did not fail, and no newer one is on its way."""
        if self.preview:
            return _("A registration is running.")
        return (
            _("The registration failed.") if self.result and self.result.verdict == "failed" else self.why_no_result()
        )

    def _find_result(self) -> Result | str:
        registered = self.value("registered")
        if reason := self.why_no_scans() or ("" if registered else _("Press Register first.")):
            return reason
        if not all(self.image(side).matches(registered[side]) for side in SIDES):
            return _("A scan was moved or changed after the registration. Undo that, or register again.")
        if not self._unpacked or self._unpacked[0] != registered["id"]:
            try:
                baseline, followup = (self.scan(side).info for side in SIDES)
                result = replace(unpack_result(self.value("result")), baseline_info=baseline, followup_info=followup)
                self._unpacked = registered["id"], result
            except InputError as error:
                self._unpacked = registered["id"], error
        found = self._unpacked[1]
        return found if isinstance(found, Result) else str(found)

    @property
    def transforms(self) -> dict[str, Transform]:
        """Baseline to follow-up, for each stage that is known."""
        final, stages = self.preview or ((result := self.result) and result.transform), {"before": Transform.identity()}
        if final:
            stages |= {"affine": final.affine, "deformable": final} if final.spline else {"affine": final}
        return stages

    @property
    def stage(self) -> str:
        """The one that every view and table follows."""
        known, wanted = list(self.transforms), self.value("stage")
        return wanted if wanted in known and not self.preview else known[-1]

    # Work and events

    def run(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        on_done: Callable[[Any], None],
        on_end: Callable[[Job], None] = lambda job: None,
        **listeners: Callable[..., None],
    ) -> Job:
        """Start a `Job` that is cancelled if either scan is deleted or another is chosen."""
        return self._jobs.start(function, arguments, on_done, on_end, **listeners)

    def _heard(self, _caller: Node) -> None:
        """Others' changes are announced later, since nodes must not be added or removed in the midst of them."""
        if not self._editing:
            self._soon.start()

    def _announce(self) -> None:
        if self._editing or slicer.mrmlScene.IsBatchProcessing():
            return
        self._observe_nodes()
        self._jobs.cancel_outdated()
        for side in SIDES:
            if not self.scan_node(side):
                self._images[side] = LatestImage()
        self.changed.emit()

    def _observe_nodes(self) -> None:
        self._of_nodes.clear()
        references = (slicer.vtkMRMLNode.ReferenceAddedEvent, slicer.vtkMRMLNode.ReferenceModifiedEvent)
        for node in filter(None, (store.options_node(), self.record)):
            self._of_nodes.add(node, (vtk.vtkCommand.ModifiedEvent, *references), self._heard)
        for scan in filter(None, self.scan_nodes):
            events = (vtk.vtkCommand.ModifiedEvent, scan.ImageDataModifiedEvent, scan.TransformModifiedEvent)
            self._of_nodes.add(scan, events, self._heard)
        for node in (node for side in SIDES for node in store.side_nodes(self.record, side)):
            if node.IsA("vtkMRMLMarkupsNode"):
                events = (node.PointModifiedEvent, node.PointRemovedEvent, node.TransformModifiedEvent)
                self._of_nodes.add(node, events, self._heard)

    def _on_close(self, _scene: Node = None) -> None:
        self._editing += 1
        self._jobs.cancel_all()
        self._editing -= 1
        self.closing.emit()
        self._images, self._unpacked = {side: LatestImage() for side in SIDES}, None
