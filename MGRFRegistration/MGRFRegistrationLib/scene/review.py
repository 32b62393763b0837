"""The review of the chosen pair of scans. All of it is kept in the scene, so it is saved and reopened with it."""

from MGRFRegistrationLib.scene.alignment import Alignment
from MGRFRegistrationLib.scene.computations import Computations
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.scans import ChosenScans
from MGRFRegistrationLib.scene.watcher import SceneWatcher


class Review:
    """The parts that the panel, the views and the logic share. Landmarks, nodules and maps are built on them."""

    def __init__(self) -> None:
        self._watcher = watcher = SceneWatcher()
        self.changed, self.closing, self.editing = watcher.changed, watcher.closing, watcher.editing
        self.scans = ChosenScans(watcher)
        self.computations = Computations(watcher)
        self.alignment = Alignment(self.scans)

    @property
    def record(self) -> Node | None:
        """The node that keeps the chosen pair's state. It changes when another pair is chosen."""
        return self.scans.record

    def close(self) -> None:
        self._watcher.close()
