"""A baseline and a follow-up, as nodes and as the engine's volumes."""

from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import Scan
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.scan_info import scan_info_of
from MGRFRegistrationLib.scene.volumes import PlacedImage, PlacedImages
from MGRFRegistrationLib.scene.watcher import SceneWatcher


class ScanPair:
    def __init__(self, watcher: SceneWatcher, images: PlacedImages, nodes: list[Node | None]) -> None:
        self.watcher, self._images, self._nodes = watcher, images, nodes

    @property
    def nodes(self) -> list[Node | None]:
        """The baseline's, then the follow-up's."""
        return self._nodes

    @property
    def record(self) -> Node | None:
        return store.record_for(self.nodes)

    def node(self, side: str) -> Node | None:
        return self.nodes[SIDES.index(side)]

    def name(self, side: str) -> str:
        return node.GetName() if (node := self.node(side)) else ""

    def image(self, side: str) -> PlacedImage:
        node = self.node(side)
        if node is None:
            raise InputError(_("Choose a baseline and a follow-up scan."))
        return self._images.of(node)

    def scan(self, side: str) -> Scan:
        """As displayed, but never warped by one of our results. The voxels are the node's own: do not write to them."""
        return Scan(self.image(side).volume, scan_info_of(self.node(side)))

    @property
    def is_lone(self) -> bool:
        """Whether there is a usable baseline, and no follow-up. Nodules can then be measured on it."""
        return self.node("followup") is None and not self._why_unusable(SIDES[:1])

    @property
    def usable_sides(self) -> tuple[str, ...]:
        """Both, the baseline alone, or none."""
        return SIDES[:1] if self.is_lone else () if self.why_unusable() else SIDES

    def why_unusable(self) -> str:
        """Empty if there are two usable scans."""
        return self._why_unusable(SIDES)

    def _why_unusable(self, sides: tuple[str, ...]) -> str:
        if any(store.is_too_new(node) for node in (store.options_node(), self.record) if node):
            return store.too_new_message()
        try:
            for side in sides:
                self.image(side)
        except InputError as error:
            return str(error)
        is_same = self.node("baseline") is self.node("followup")
        return _("The baseline and the follow-up are the same scan.") if is_same else ""


class ChosenScans(ScanPair):
    """Whichever two are chosen now."""

    def __init__(self, watcher: SceneWatcher, images: PlacedImages) -> None:
        super().__init__(watcher, images, [])

    @property
    def nodes(self) -> list[Node | None]:
        return store.chosen_scans()

    def choose(self, baseline: Node | None, followup: Node | None) -> None:
        """What was measured on a baseline alone goes on to the first new pair that it is part of."""
        with self.watcher.editing():
            lone = store.record_for([baseline, None])
            if lone and followup and followup is not baseline and not store.record_for([baseline, followup]):
                store.assign_record(lone, [baseline, followup])
            store.set_scans(store.options_node(), [baseline, followup])
