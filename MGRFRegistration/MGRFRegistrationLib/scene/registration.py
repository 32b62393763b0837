"""Registering the chosen scans, and keeping what is found in the scene."""

import uuid
from dataclasses import asdict, replace
from typing import Any

from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.landmarks.errors import guide_points
from mgrf_registration.pair.settings import Settings
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.store.packed import unpack_result
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.alignment import RegisteredInputs
from MGRFRegistrationLib.scene.computation import Computation, is_running
from MGRFRegistrationLib.scene.events import Signal
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.masks import lung_mask_in
from MGRFRegistrationLib.scene.nodes import Node, add_node
from MGRFRegistrationLib.scene.review import PairReview, Review
from MGRFRegistrationLib.scene.state import Field, NodesBySide, PairState, SceneState
from MGRFRegistrationLib.scene.transforms import RESULT_ATTRIBUTE, vtk_transform_of
from MGRFRegistrationLib.worker import tasks

_MASK = "{}Mask"


class RegistrationOptions(SceneState):
    settings = Field("settings", Settings(), load=lambda stored: Settings(**stored), dump=asdict)


class Registration:
    """An earlier result stays as it is until a new one is whole."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self.options = RegistrationOptions(review.scans)
        self.mask_nodes = NodesBySide(PairState(review.scans), _MASK, are_drawn_on_side=False)
        self.computation: Computation | None = None
        self.progressed, self.finished = Signal(), Signal()
        self.fraction, self.activity = 0.0, ""

    @property
    def is_running(self) -> bool:
        return is_running(self.computation)

    def mask(self, side: str) -> Volume | None:
        """The lung mask that the user chose."""
        return lung_mask_in(node) if (node := self.mask_nodes[side]) else None

    def start(self, settings: Settings) -> Computation:
        review = self._review
        if reason := review.scans.why_unusable():
            raise InputError(reason)
        self.cancel()
        scans = [replace(scan, info=replace(scan.info, patient_name=None)) for scan in map(review.scans.scan, SIDES)]
        masks = [self.mask(side) for side in SIDES]
        guides = {key: pair for key, pair in Landmarks(review).by_key().items() if pair.guide and pair.is_complete}
        inputs = describe_inputs(review, [pair.baseline for pair in guides.values()], list(guides))
        with review.editing():
            self.fraction, self.activity = 0.0, _("Starting")
            self.computation = review.computations.start(
                tasks.register_scans,
                *(scans, masks, settings, guide_points(list(guides.values()))),
                on_done=lambda packed: self._on_done(packed, inputs),
                on_end=lambda: self._show_affine(None),
                progress=self._on_progress,
                affine=self._show_affine,
            )
        return self.computation

    def cancel(self) -> None:
        if self.computation:
            self.computation.cancel()

    def _on_progress(self, fraction: float, activity: str) -> None:
        self.fraction, self.activity = fraction, activity
        self.progressed.emit()

    def _show_affine(self, affine: Transform | None) -> None:
        with self._review.editing():
            self._review.alignment.preview = affine

    def _on_done(self, packed: str, inputs: RegisteredInputs) -> None:
        with self._review.editing():
            self._review.alignment.preview = None
            keep_result(self._review, packed, inputs)
        self.finished.emit()


def chosen_mask(scan: Node) -> Node | None:
    """The lung mask that the user chose for a scan, in any pair."""
    sides = ((record, side) for record in store.records() for side in SIDES if record.GetNodeReference(side) is scan)
    return next(filter(None, (record.GetNodeReference(_MASK.format(side)) for record, side in sides)), None)


def describe_inputs(review: PairReview, guide_points: list[Any], guide_keys: list[int]) -> RegisteredInputs:
    """The inputs of a new run: the scans as they are now, and the guides."""
    signatures = {side: review.scans.image(side).signature for side in SIDES}
    return RegisteredInputs(uuid.uuid4().hex, signatures, guide_points, guide_keys)


def keep_result(review: PairReview, packed: str, inputs: RegisteredInputs) -> None:
    """The review reads its own copy of the result, so the user may invert, edit or delete the transform nodes."""
    state, name = review.alignment.state, review.scans.name("followup")
    with review.editing():
        state.packed_result, state.inputs = packed, inputs
        result = review.alignment.result or unpack_result(packed)  # a scan may have been moved meanwhile
        has_failed = result.verdict == Verdict.FAILED
        state.chosen_stage = "before" if has_failed else None
        state.affine_node = _transform_node(
            state.affine_node, "vtkMRMLLinearTransformNode", _("{scan} affine").format(scan=name), has_failed
        )
        state.transform_node = _transform_node(
            state.transform_node, "vtkMRMLTransformNode", _("{scan} whole transform").format(scan=name), has_failed
        )
        state.affine_node.SetAndObserveTransformFromParent(vtk_transform_of(result.affine))
        state.transform_node.SetAndObserveTransformFromParent(vtk_transform_of(result.transform))


def _transform_node(earlier: Node | None, class_name: str, name: str, has_failed: bool) -> Node:
    """The earlier node or a new one. A failed result never replaces one that the user may have put a scan under."""
    kind = "failed" if has_failed else "usable"
    if earlier and earlier.GetAttribute(RESULT_ATTRIBUTE) == kind:
        return earlier
    node = add_node(class_name, name + (" " + _("(FAILED)") if has_failed else ""))
    node.SetAttribute(RESULT_ATTRIBUTE, kind)
    return node
