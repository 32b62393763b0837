"""Registering the chosen scans, and keeping what is found in the scene."""

import uuid
from dataclasses import replace
from typing import Any

from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.landmarks.errors import guide_points
from mgrf_registration.pair.settings import Settings
from MGRFRegistrationLib.events import Signal
from MGRFRegistrationLib.scene.job import Job
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.nodes import add_node
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.store import SIDES
from MGRFRegistrationLib.scene.transforms import RESULT_ATTRIBUTE, vtk_transform_of
from MGRFRegistrationLib.worker import tasks
from MGRFRegistrationLib.worker.packing import unpack_result


class Registration:
    """An earlier result stays as it is until a new one is whole."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self.job: Job | None = None
        self.progressed = Signal()
        self.fraction, self.activity = 0.0, ""

    @property
    def is_running(self) -> bool:
        return self.job is not None and self.job.is_running

    @property
    def settings(self) -> Settings:
        return Settings(**self._review.option("settings", {}))

    def start(self, settings: Settings) -> Job:
        review = self._review
        if reason := review.why_no_scans():
            raise InputError(reason)
        self.cancel()
        scans = [replace(scan, info=replace(scan.info, patient_name=None)) for scan in map(review.scan, SIDES)]
        masks = [review.mask(side) for side in SIDES]
        guides = {key: pair for key, pair in Landmarks(review).by_key().items() if pair.guide and pair.is_complete}
        inputs = describe_inputs(review, [pair.baseline for pair in guides.values()], list(guides))
        with review.editing():
            self.fraction, self.activity = 0.0, _("Starting")
            self.job = review.run(
                tasks.register,
                *(scans, masks, settings, guide_points(list(guides.values()))),
                on_done=lambda packed: self._on_done(packed, inputs),
                on_end=lambda job: self._show_affine(None),
                progress=self._on_progress,
                affine=self._show_affine,
            )
        return self.job

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def _on_progress(self, fraction: float, activity: str) -> None:
        self.fraction, self.activity = fraction, activity
        self.progressed.emit()

    def _show_affine(self, affine: Transform | None) -> None:
        with self._review.editing():
            self._review.preview = affine

    def _on_done(self, packed: str, inputs: dict[str, Any]) -> None:
        with self._review.editing():
            self._review.preview = None
            keep_result(self._review, packed, inputs)


def describe_inputs(review: Review, points: list[Any], keys: list[int]) -> dict[str, Any]:
    """What a result is about: the scans as they are now, and the guides by their baseline points."""
    return {side: review.image(side).signature for side in SIDES} | {"guidePoints": points, "guideKeys": keys}


def keep_result(review: Review, packed: str, inputs: dict[str, Any]) -> None:
    """The review reads its own copy of the result, so the user may invert, edit or delete the transform nodes."""
    with review.editing():
        review.set_values(result=packed, registered=inputs | {"id": uuid.uuid4().hex})
        result = review.result or unpack_result(packed)  # a scan may have been moved meanwhile
        has_failed = result.verdict == "failed"
        review.set_values(stage="before" if has_failed else None)
        for role, class_name, title, transform in (
            ("affineTransform", "vtkMRMLLinearTransformNode", _("affine"), result.affine),
            ("transform", "vtkMRMLTransformNode", _("whole transform"), result.transform),
        ):
            name = f"{review.scan_name('followup')} {title}" + (" " + _("(FAILED)") if has_failed else "")
            node, state = review.node(role), "failed" if has_failed else "usable"
            # A failed result never takes the place of one that the user may have put a scan under.
            if node is None or node.GetAttribute(RESULT_ATTRIBUTE) != state:
                node = add_node(class_name, name)
                node.SetAttribute(RESULT_ATTRIBUTE, state)
                review.set_node(role, node)
            node.SetAndObserveTransformFromParent(vtk_transform_of(transform))
