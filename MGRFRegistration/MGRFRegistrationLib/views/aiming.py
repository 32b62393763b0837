"""Decides when the views are moved unasked. Otherwise they stay where the reader put them."""

from mgrf_registration.report.pictures import lung_planes
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.state import Field, PairState
from MGRFRegistrationLib.views import desktop, framing
from MGRFRegistrationLib.views.linking import LinkedViews
from MGRFRegistrationLib.views.twins import Twins


class _AimedAt(PairState):
    """Whether the views have been moved to the pair, and to its first result."""

    was_shown = Field("wasShown", False)
    was_result_shown = Field("wasResultShown", False)


class Aiming:
    def __init__(self, review: Review, twins: Twins, links: LinkedViews) -> None:
        self._review, self._twins, self._links, self._state = review, twins, links, _AimedAt(review.scans)
        self._left_at: tuple[list[Node | None], dict[str, framing.ViewPose]] | None = None
        self._lone_scan: Node | None = None  # the latest that was shown alone

    def remember_views(self) -> None:
        """The next `aim` goes back here, if the scans are still the same."""
        self._left_at = (self._review.scans.nodes, framing.poses())

    def forget_views(self) -> None:
        self._left_at = None

    def astray(self, sides: dict[str, str]) -> list[str]:
        """The views that are on another scan than their side's, so that their coordinates will mean nothing."""
        return [
            name
            for name, logic in desktop.slice_logics().items()
            if self._twins.scan_in_view(logic) is not self._review.scans.node(sides[name])
        ]

    def aim(self, astray: list[str], sides: dict[str, str], *, may_follow_result: bool) -> None:
        """Move the views that were astray, and all of them for new scans. `sides` has each view's side."""
        left_at, self._left_at, result = self._left_at, None, self._review.alignment.result
        if left_at and left_at[0] == self._review.scans.nodes:
            with self._links.placing_views():
                framing.restore(left_at[1])
            astray = [name for name in astray if name not in left_at[1]]
        if self._take_up_new_scans():
            self._twins.use_window("lung")
            astray = list(sides)
        if astray:
            self._links.stop()  # starting again puts the follow-up's views right
            framing.bring_to_baseline([name for name in astray if sides[name] == "baseline"])
        if result and may_follow_result and not self._state.was_result_shown:
            astray, self._state.was_result_shown = list(sides), True
        if result and (fitted := [name for name in astray if desktop.side_of_view(name) == "baseline"]):
            framing.move_sagittal_views(lung_planes(result.baseline_lungs)["Sagittal"][0, 0], fitted)

    def _take_up_new_scans(self) -> bool:
        """Whether they are new. Looking at one scan alone leaves nothing in the scene."""
        scans = self._review.scans
        if scans.is_lone:
            earlier, self._lone_scan = self._lone_scan, scans.node("baseline")
            return earlier is not self._lone_scan
        if self._state.was_shown:
            return False
        self._state.was_shown = True
        return True
