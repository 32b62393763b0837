"""Work that enters or leaves the review: result folders, the sample pair, and copies as ordinary nodes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.maps import MAPS
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.dates import DateState
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.registration import describe_inputs, keep_result
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.scan_info import add_scan_node
from MGRFRegistrationLib.scene.store import SIDES
from MGRFRegistrationLib.scene.volumes import add_volume_node, set_window
from MGRFRegistrationLib.worker import tasks


def add_sample(review: Review, scans: list[Scan]) -> None:
    names = (_("Simulated baseline"), _("Simulated follow-up"))
    review.scans.choose(*map(add_scan_node, scans, names))


def open_folder(review: Review, folder: str, paths: list[str | None]) -> Computation:
    """Load a result folder's scans, from `paths` if they were moved, and make it the review."""

    def on_done(found: tasks.FolderContents) -> None:
        names = [f"{Path(folder).name} {title}" for title in (_("baseline"), _("follow-up"))]
        with review.editing():
            review.scans.choose(*map(add_scan_node, found.scans, names))
            keep_result(review, found.packed, describe_inputs(review, found.guide_points, []))
            if found.pairs:
                Landmarks(review).add(found.pairs)
            if found.nodules:
                Nodules(review).add(found.nodules)
                DateState(review.scans).given_days = found.nodule_days

    return review.computations.start(tasks.read_folder, folder, paths, on_done=on_done)


class Exports:
    """Each job adds ordinary nodes, which Slicer saves, and lists them in `nodes`."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self.nodes: list[Node] = []

    def warped(self) -> Computation:
        def add(volume: Volume) -> list[Node]:
            node = add_volume_node(volume, name)
            set_window(node, *self._review.scans.image("followup").window)
            return [node]

        name = self._name("followup", _("warped"), is_aligned=True)
        return self._run(tasks.warp_followup, add, *self._volumes())

    def masks(self) -> Computation:
        names = [self._name(side, _("lungs")) for side in SIDES]

        def add(masks: list[Volume]) -> list[Node]:
            return [add_volume_node(*each, "vtkMRMLLabelMapVolumeNode") for each in zip(masks, names, strict=True)]

        return self._run(tasks.lung_masks, add, [volume.grid for volume in self._volumes()])

    def maps(self) -> Computation:
        names = {key: self._name("baseline", title, is_aligned=key != "baseline-energy") for key, title in MAPS.items()}

        def add(maps: dict[str, Volume]) -> list[Node]:
            nodes = [add_volume_node(volume, names[key]) for key, volume in maps.items()]
            for node, volume in zip(nodes, maps.values(), strict=True):
                if np.isfinite(volume.array).any():
                    set_window(node, *np.nanpercentile(volume.array, (1, 99)).tolist())
            return nodes

        return self._run(tasks.compute_all_maps, add, *self._volumes())

    def _name(self, side: str, title: str, *, is_aligned: bool = False) -> str:
        warning = (
            " " + _("(FAILED)") if self._review.alignment.require_result().verdict == "failed" and is_aligned else ""
        )
        return f"{self._review.scans.name(side)} {title}{warning}"

    def _volumes(self) -> list[Volume]:
        return [self._review.scans.image(side).volume for side in SIDES]

    def _run(self, task: Callable[..., Any], add: Callable[[Any], list[Node]], *arguments: Any) -> Computation:
        def on_done(found: Any) -> None:
            self.nodes = add(found)

        return self._review.computations.start(task, self._review.alignment.packed, *arguments, on_done=on_done)
