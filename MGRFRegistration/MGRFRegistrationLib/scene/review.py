"""The review of the chosen pair of scans. All of it is kept in the scene, so it is saved and reopened with it."""

from MGRFRegistrationLib.scene.alignment import Alignment
from MGRFRegistrationLib.scene.computations import Computations
from MGRFRegistrationLib.scene.nodes import Node, is_in_scene
from MGRFRegistrationLib.scene.scans import ChosenScans, ScanPair
from MGRFRegistrationLib.scene.volumes import PlacedImages
from MGRFRegistrationLib.scene.watcher import SceneWatcher


class PairReview:
    """Two scans and their alignment. Landmarks, nodules and maps are built on them."""

    def __init__(self, scans: ScanPair) -> None:
        self.scans, self.alignment, self.editing = scans, Alignment(scans), scans.watcher.editing

    @property
    def record(self) -> Node | None:
        """The node that keeps the pair's state."""
        return self.scans.record


class Review(PairReview):
    """Follows the choice of scans. The panel, the views and the logic share it."""

    scans: ChosenScans

    def __init__(self) -> None:
        self._watcher, self.images = SceneWatcher(), PlacedImages()
        super().__init__(ChosenScans(self._watcher, self.images))
        self.changed, self.closing = self._watcher.changed, self._watcher.closing
        self.computations = Computations(self._watcher)
        self._pairs: dict[tuple[Node, Node], PairReview] = {}
        self.changed.connect(self._free_deleted_scans)
        self.closing.connect(self._free_all)

    def pair(self, baseline: Node, followup: Node) -> PairReview:
        """Of any two scans, chosen or not."""
        if (baseline, followup) not in self._pairs:
            self._pairs[baseline, followup] = PairReview(ScanPair(self._watcher, self.images, [baseline, followup]))
        return self._pairs[baseline, followup]

    def close(self) -> None:
        self._watcher.close()

    def _free_deleted_scans(self) -> None:
        self.images.keep(is_in_scene)
        self._pairs = {nodes: pair for nodes, pair in self._pairs.items() if all(map(is_in_scene, nodes))}

    def _free_all(self) -> None:
        self.images.keep(lambda _node: False)
        self.alignment.free_result()
        self._pairs = {}
