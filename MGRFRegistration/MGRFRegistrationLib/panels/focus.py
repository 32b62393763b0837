"""The one nodule or proposal that the reader is looking at, whichever step chose it."""

from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.changes.proposal import Proposal
from mgrf_registration.nodules.figures import Figures
from mgrf_registration.nodules.nodule import Nodule, Sighting
from MGRFRegistrationLib.scene.findings import ReviewFindings
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views.options import Mode
from MGRFRegistrationLib.views.review_views import ReviewViews

_NO_NODULE = Nodule("", Sighting(None), Sighting(None))


class Focus:
    def __init__(self, review: Review, views: ReviewViews, findings: ReviewFindings) -> None:
        self._review, self._views, self._findings = review, views, findings
        self._record: Node | None = None
        self._key: int | None = None
        self._previewed: Nodule | None = None  # whose outlines are in the scene, though it is not listed
        self._measured: dict[str, Figures | None] = {}  # whose calipers are drawn
        self.proposal_label = ""
        self.is_dragging = False  # a nodule's point, which is taken in when it is dropped
        review.changed.connect(self._update)

    @property
    def key(self) -> int | None:
        """Of the selected nodule. It is the last one until the reader picks another."""
        keys = list(self._findings.nodules.by_key()) if self._review.scans.usable_sides else []
        return self._key if self._key in keys else max(keys, default=None)

    @property
    def proposal(self) -> Proposal | None:
        found = self._findings.changes.found if self.proposal_label else None
        return next((one for one in found.proposals if one.label == self.proposal_label), None) if found else None

    def go_to_nodule(self, key: int) -> None:
        self._views.set_mode(Mode.SIDE_BY_SIDE)
        with self._review.editing():
            self._key, self.proposal_label = key, ""
            self._findings.nodules.restore_nodes(key)
            self._views.go_to_nodule(self._findings.nodules.by_key()[key])

    def go_to_history(self, history_id: str, scan: int | None = None) -> None:
        """On a scan of the study and the one before it. By default that is the chosen pair, if it shows the nodule."""
        histories, nodes = self._findings.histories, self._findings.study.nodes
        if scan is not None or histories.key_of(history_id) is None:
            later = max(1, max(histories.by_id()[history_id].seen, default=0) if scan is None else scan)
            self._review.scans.choose(nodes[later - 1], nodes[later])
        if (key := histories.show(history_id)) is not None:
            self.go_to_nodule(key)

    def go_to_proposal(self, proposal: Proposal) -> None:
        self._views.set_mode(Mode.SIDE_BY_SIDE)
        with self._review.editing():
            self.proposal_label = proposal.label
            self._key = self._findings.changes.nodule_key(proposal) or self._key
            if all(proposal.nodule.on(side).point is not None for side in SIDES):
                self._views.go_to_nodule(proposal.nodule)
            else:
                self._views.centre(proposal.baseline_lps, proposal.followup_lps, proposal.across_mm)

    def leave_proposal(self) -> None:
        if self.proposal_label:
            with self._review.editing():
                self.proposal_label = ""

    def _update(self) -> None:
        if self._record is not self._review.record:
            self._record, self._key, self._previewed = self._review.record, None, None
            self.proposal_label, self.is_dragging = "", False
        if not self.is_dragging:
            self._findings.histories.catch_up()
        proposal, nodules = self.proposal, self._findings.nodules
        unlisted = proposal.nodule if proposal and not self._findings.changes.nodule_key(proposal) else _NO_NODULE
        if unlisted is not self._previewed and self._review.scans.usable_sides:
            self._previewed = unlisted
            nodules.show_proposal(unlisted)
        shown = nodules.by_key().get(self.key or 0, _NO_NODULE) if unlisted is _NO_NODULE else unlisted
        if self._measured != (figures := {side: shown.on(side).figures for side in SIDES}):
            self._measured = figures
            self._views.show_calipers(figures)
