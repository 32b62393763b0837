"""The study that the chosen scans belong to: one patient's scans in order of date, and the results that link them.

Each result is kept in the record of its pair, so any two scans can be chosen and inspected.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from itertools import combinations
from typing import Any

from slicer.i18n import tr as _

from mgrf_registration.api.study import check_scan_count
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan
from mgrf_registration.pair.settings import Settings
from mgrf_registration.study.dates import dates_of
from mgrf_registration.study.linked import LinkedScans
from mgrf_registration.study.links import Pair, next_pair
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.dates import dated_info
from MGRFRegistrationLib.scene.masks import lung_mask_in
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.registration import chosen_mask, describe_inputs, keep_result
from MGRFRegistrationLib.scene.review import PairReview, Review
from MGRFRegistrationLib.scene.scan_info import scan_info_of
from MGRFRegistrationLib.scene.scan_list import listed_scans, one_scan_a_day
from MGRFRegistrationLib.scene.state import Field, State
from MGRFRegistrationLib.worker import tasks


class StudyState(State):
    """Belongs to the study of the chosen scans."""

    def node_to_read(self) -> Node | None:
        return store.study_for(self._scans.nodes)


class RefusalState(StudyState):
    by_scan = Field[dict[str, str]]("refusals", {})  # by the scan's key: why it cannot be registered at all


class SceneStudy:
    def __init__(self, review: Review) -> None:
        self._review, self._refusals = review, RefusalState(review.scans)

    @property
    def record(self) -> Node | None:
        return store.study_for(self._review.scans.nodes)

    @property
    def candidates(self) -> list[Node]:
        """The scans that are in it, and others that may be of the same patient."""
        chosen, record = [node for node in self._review.scans.nodes if node], self.record
        patients = {scan_info_of(node).patient_id for node in chosen} | {None}
        return [
            scan.node
            for scan in (listed_scans() if chosen else ())
            if store.study_for([scan.node]) in (None, record)
            and (scan.info.patient_id in patients or scan.node in store.scans_in(record).values())
        ]

    @property
    def nodes(self) -> list[Node]:
        """In order of date. Until the reader has made a study, they are the scans that we offer for one."""
        if record := self.record:
            return sorted(store.scans_in(record).values(), key=lambda node: dated_info(node).scan_date or date.max)
        chosen, candidates = [node for node in self._review.scans.nodes if node], self.candidates
        patient = scan_info_of(chosen[0]).patient_id if chosen else None
        scans = [scan for scan in listed_scans() if scan.node in candidates and scan.info.patient_id == patient]
        return [scan.node for scan in one_scan_a_day(scans, preferred=chosen)]

    @property
    def keys(self) -> list[str]:
        """For each of `nodes`, a name that outlasts a saved scene. Needs a record."""
        by_node = {node: key for key, node in store.scans_in(self.record).items()}
        return [by_node[node] for node in self.nodes]

    def set_scans(self, nodes: Sequence[Node]) -> None:
        """If none of them is chosen, the last two are."""
        with self._review.editing():
            store.set_scans_in(store.study_for(list(nodes)) or self.record or store.add_study(), nodes)
            if nodes and not self.record:
                self._review.scans.choose(*[*nodes[-2:], None][:2])

    def dates(self) -> list[date]:
        """Raises InputError unless the scans are enough, and their order is sure."""
        nodes = self.nodes
        if len(nodes) < 2:
            raise InputError(_("Tick two or more scans, each with its date."))
        check_scan_count(nodes)
        headers, known = ([info(node).scan_date for node in nodes] for info in (scan_info_of, dated_info))
        return dates_of([node.GetName() for node in nodes], headers, known)

    def why_unusable(self) -> str:
        if self.record and store.is_too_new(self.record):
            return store.too_new_message()
        try:
            self.dates()
            for node in self.nodes:
                self._review.images.of(node)
        except InputError as error:
            return str(error)
        return ""

    def scans(self) -> list[Scan]:
        return [Scan(self._review.images.of(node).volume, dated_info(node)) for node in self.nodes]

    def registered_pairs(self) -> dict[Pair, PairReview]:
        """By the numbers of the earlier and the later scan."""
        nodes = self.nodes
        pairs = {(a, b): self._review.pair(nodes[a], nodes[b]) for a, b in combinations(range(len(nodes)), 2)}
        return {numbers: pair for numbers, pair in pairs.items() if pair.record and pair.alignment.result}

    def linked(self) -> LinkedScans:
        """The results, with the verdict on them all."""
        results = {numbers: pair.alignment.require_result() for numbers, pair in self.registered_pairs().items()}
        refused = self._refusals.by_scan
        refusals = {number: refused[key] for number, key in enumerate(self.keys) if key in refused} if refused else {}
        return LinkedScans(dates=self.dates(), results=results, refusals=refusals, settings=Settings())

    def why_incomplete(self) -> str:
        """Empty once every scan has been registered, whatever the verdict."""
        if reason := self.why_unusable():
            return reason
        linked = self.linked()
        is_complete = self.record and not next_pair(len(linked.dates), linked.results, linked.refusals)
        return "" if is_complete else _("Press Register all to follow nodules through these scans.")

    def packed(self) -> tasks.PackedStudy:
        results = {numbers: pair.alignment.state.packed_result for numbers, pair in self.registered_pairs().items()}
        return tasks.PackedStudy(results, self.scans())

    def register(
        self,
        settings: Settings,
        progress: Callable[[float, str], None] = lambda *_: None,
        then: Callable[[], None] = lambda: None,
    ) -> Computation:
        """Only the pairs that have no result yet. Choosing other scans of the study meanwhile does not stop it."""
        if reason := self.why_unusable():
            raise InputError(reason)
        nodes, packed = self.nodes, self.packed()
        self.set_scans(nodes)
        unnamed = [replace(scan, info=replace(scan.info, patient_name=None)) for scan in packed.scans]
        masks = [lung_mask_in(mask) if (mask := chosen_mask(node)) else None for node in nodes]

        def on_done(found: tuple[dict[Pair, str], dict[int, str]]) -> None:
            results, refusals = found
            self.keep_results(
                {pair: results[pair] for pair in results.keys() - self.registered_pairs().keys()}, refusals
            )
            then()

        def subject() -> list[Any]:
            return (
                [] if self.why_unusable() else [(node, self._review.images.of(node).signature) for node in self.nodes]
            )

        return self._review.computations.start(
            tasks.register_all,
            *(replace(packed, scans=unnamed), masks, settings),
            on_done=on_done,
            subject=subject,
            progress=progress,
        )

    def keep_results(self, packed: dict[Pair, str], refusals: dict[int, str]) -> None:
        nodes = self.nodes
        with self._review.editing():
            self._refusals.by_scan = {self.keys[number]: reason for number, reason in refusals.items()}
            for (earlier, later), result in sorted(packed.items()):
                pair = self._review.pair(nodes[earlier], nodes[later])
                keep_result(pair, result, describe_inputs(pair, [], []))
