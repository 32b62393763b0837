"""Copies of the result as ordinary nodes, which Slicer saves."""

from collections.abc import Callable
from typing import Any

from slicer.i18n import tr as _

from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.map_styles import MAP_STYLES
from mgrf_registration.quality.assessment import Verdict
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.scan_info import DERIVED_ATTRIBUTE
from MGRFRegistrationLib.scene.volumes import add_volume_node, set_window
from MGRFRegistrationLib.worker import tasks

_EXPORTED_MAPS = ["agreement", "confidence", "jacobian", "baseline-energy", "followup-energy"]


class Exports:
    """Each method starts a computation that adds nodes, and lists them in `nodes`."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self.nodes: list[Node] = []

    def warped(self) -> Computation:
        def add(volume: Volume) -> list[Node]:
            return [_add_derived(volume, name, WARPED_CAUTION, self._review.scans.image("followup").window)]

        # The caution comes first, since a slice view shortens a long name.
        name = _("Warped, not for measuring: {scan}").format(scan=self._review.scans.name("followup")) + self._failure()
        return self._start(tasks.warp_followup, add)

    def masks(self) -> Computation:
        def add(masks: list[Volume]) -> list[Node]:
            return [add_volume_node(*each, "vtkMRMLLabelMapVolumeNode") for each in zip(masks, names, strict=True)]

        names = [_("{scan} lungs").format(scan=self._review.scans.name(side)) for side in SIDES]
        return self._start(tasks.lung_masks, add)

    def maps(self) -> Computation:
        def add(maps: dict[str, Volume]) -> list[Node]:
            styled = [(volume, MAP_STYLES[key]) for key, volume in maps.items()]
            return [
                _add_derived(
                    volume, f"{scan} {style.title}{failure * style.follows_transform}", style.meaning, style.limits
                )
                for volume, style in styled
            ]

        scan, failure = self._review.scans.name("baseline"), self._failure()
        return self._start(tasks.compute_maps, add, _EXPORTED_MAPS)

    def _failure(self) -> str:
        return " " + _("(FAILED)") if self._review.alignment.require_result().verdict == Verdict.FAILED else ""

    def _start(self, task: Callable[..., Any], add: Callable[[Any], list[Node]], *arguments: Any) -> Computation:
        def on_done(found: Any) -> None:
            self.nodes = add(found)

        return self._review.computations.start(task, self._review.alignment.packed_pair(), *arguments, on_done=on_done)


def _add_derived(volume: Volume, name: str, description: str, window: tuple[float, float]) -> Node:
    node = add_volume_node(volume, name)
    node.SetAttribute(DERIVED_ATTRIBUTE, "1")
    node.SetDescription(description)
    set_window(node, *window)
    return node
