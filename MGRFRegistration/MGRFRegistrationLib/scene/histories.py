"""Each nodule's history through the study, kept in step with the nodules of the pairs.

The study's record holds the histories. A pair shows each as one of its own nodules, and remembers what it was given.
Whatever then differs from that was changed by the reader, and goes back into the history.
"""

import re
import uuid
import warnings
from dataclasses import replace
from itertools import count
from typing import Any

from mgrf_registration.base.errors import Notice
from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.corrections import Corrections
from mgrf_registration.nodules.nodule import Nodule, Sighting
from mgrf_registration.store.nodule_fields import sighting_from_dict, sighting_to_dict
from mgrf_registration.store.study_fields import history_from_dict, history_to_dict
from mgrf_registration.study.history import History
from mgrf_registration.study.tracking import StudyTracker
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.history_links import Link, LinkState, link_of, remove_linked
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.review import PairReview, Review
from MGRFRegistrationLib.scene.state import Field
from MGRFRegistrationLib.scene.study import SceneStudy, StudyState

_NODULE_LABEL, _PROPOSAL_LABEL = re.compile(r"N\d+"), re.compile(r"C\d+")


class HistoryState(StudyState):
    entries = Field[dict[str, Any]]("histories", {})  # by ID, as `history_to_dict` gives them
    lapsed = Field[list[str]]("lapsedCorrections", [])  # IDs: a later scan has outdated the reader's word on them
    scan_keys = Field[list[str]]("historyScans", [])  # of each history's entries
    grounds = Field[list[Any]]("historyGrounds", [])  # the scans, dates and results that they were followed with
    set_aside = Field[dict[str, Any]]("historiesAside", {})  # by ID and scan: the reader's work on scans that left


class StudyHistories:
    def __init__(self, review: Review, study: SceneStudy, nodules: Nodules) -> None:
        self._review, self._study, self._nodules = review, study, nodules
        self._state = HistoryState(review.scans)
        self._parsed: tuple[object, dict[str, History]] = (None, {})

    def by_id(self) -> dict[str, History]:
        """Empty unless they were followed through the study as it is now."""
        return self._stored() if self._is_ready() and self._state.grounds == self._grounds() else {}

    def id_of(self, nodule_key: int | None) -> str | None:
        """Of the history that a nodule of the chosen pair is part of."""
        return LinkState(self._review.scans).links.get(str(nodule_key), {}).get("history")

    def key_of(self, history_id: str) -> int | None:
        links = LinkState(self._review.scans).links
        return next((int(key) for key, link in links.items() if link["history"] == history_id), None)

    def show(self, history_id: str) -> int | None:
        """Make it a nodule of the chosen pair, even if neither scan shows it, and return its key."""
        self.catch_up()
        if self.key_of(history_id) is None and (numbers := self._numbers(self._review, self._nodules)):
            with self._review.editing():
                self._put(None, history_id, self._stored()[history_id].between(*numbers))
        return self.key_of(history_id)

    def has_lapsed(self, history_id: str | None) -> bool:
        return history_id in self._state.lapsed

    def correct(self, history_id: str, corrections: Corrections) -> None:
        self._state.lapsed = [each for each in self._state.lapsed if each != history_id]
        self._store(history_id, replace(self._stored()[history_id], corrections=corrections))

    def keep(self, histories: list[History]) -> None:
        """They were followed through the study as it is now."""
        with self._review.editing():
            self._state.scan_keys, self._state.grounds = self._study.keys, self._grounds()
            for history in histories:
                self._store(uuid.uuid4().hex, history)
            self._take_from_all()

    def catch_up(self) -> None:
        """Take in the reader's edits, a new scan or a new result. Without a study, only the pair's nodules do."""
        if not self._is_ready():
            self._nodules.catch_up()
            return
        if self._state.grounds != self._grounds():
            with self._review.editing():
                self._follow_again()
                self._show_in_chosen_pair()
                self._take_from_all()
        self._show_in_chosen_pair()  # first, so that the pair does not work on nodules that another pair has changed
        self._nodules.catch_up()
        self._take_from(self._review, self._nodules)
        self._show_in_chosen_pair()

    def _is_ready(self) -> bool:
        return bool(self._study.record) and not self._review.alignment.preview and not self._study.why_incomplete()

    def _grounds(self) -> list[Any]:
        runs = [pair.alignment.run_id for pair in self._study.registered_pairs().values()]
        return [*self._study.keys, *map(str, self._study.dates()), *runs]

    def _stored(self) -> dict[str, History]:
        stored = self._state.entries
        if stored != self._parsed[0]:
            self._parsed = stored, {each: history_from_dict(entry) for each, entry in stored.items()}
        return self._parsed[1]

    def _store(self, history_id: str, history: History) -> None:
        self._state.entries = self._state.entries | {history_id: history_to_dict(history)}

    def _tracker(self) -> StudyTracker:
        return StudyTracker.of(self._study.scans(), self._study.linked().results)

    def _numbers(self, pair: PairReview, nodules: Nodules) -> list[int]:
        """Of the pair's two scans in the study. Empty if its nodules can take no part."""
        nodes = self._study.nodes
        is_in = all(node in nodes for node in pair.scans.nodes) and not nodules.why_not_measurable()
        return [nodes.index(node) for node in pair.scans.nodes] if is_in else []

    def _follow_again(self) -> None:
        state, keys, aside = self._state, self._study.keys, {}
        for history_id, history in self._stored().items():
            known = {key: sighting_from_dict(one) for key, one in state.set_aside.get(history_id, {}).items()}
            known |= {key: entry.sighting for key, entry in zip(state.scan_keys, history.entries, strict=True)}
            aside[history_id] = {
                key: sighting_to_dict(one) for key, one in known.items() if key not in keys and _is_readers(one)
            }
            sightings = {number: known[key] for number, key in enumerate(keys) if key in known}
            with warnings.catch_warnings(action="ignore", category=Notice):  # the panel says it, from `lapsed`
                followed = self._tracker().resumed(history.label, sightings).inheriting(history)
            state.lapsed += [history_id] * (followed.corrections != history.corrections)
            self._store(history_id, followed)
        state.scan_keys, state.grounds, state.set_aside = keys, self._grounds(), aside

    def _followed(self, label: str, corrections: Corrections, sightings: dict[int, Sighting]) -> History:
        return replace(self._tracker().resumed(label, sightings), corrections=corrections)

    def _pairs(self) -> list[PairReview]:
        return [self._review.pair(*scans) for record in store.records() if all(scans := store.scans_of(record))]

    def _take_from_all(self) -> None:
        for pair in self._pairs():
            self._take_from(pair, Nodules(pair))

    def _take_from(self, pair: PairReview, nodules: Nodules) -> None:
        numbers, state = self._numbers(pair, nodules), LinkState(pair.scans)
        links, listed = state.links, {str(key): nodule for key, nodule in nodules.by_key().items()}
        changed = {key: one for key, one in listed.items() if not self._is_as_linked(one, links.get(key))}
        removed = [links.pop(key)["history"] for key in links.keys() - listed.keys()]
        if not numbers or not (changed or removed):
            return
        with self._review.editing():
            for key, nodule in changed.items():
                links[key] = link_of(self._take(nodule, numbers, links.get(key, {})), nodule)
            removed = [each for each in removed if all(link["history"] != each for link in links.values())]
            self._state.entries = {each: entry for each, entry in self._state.entries.items() if each not in removed}
            state.links = links
            for other in self._pairs() if removed else ():
                remove_linked(other, removed)

    def _is_as_linked(self, nodule: Nodule, link: Link | None) -> bool:
        return link is not None and link["history"] in self._stored() and link == link_of(link["history"], nodule)

    def _take(self, nodule: Nodule, numbers: list[int], link: Link) -> str:
        """Put what the reader changed in the nodule's history, which is new if it has none. Returns its ID."""
        histories, given = self._stored(), dict(zip(numbers, map(nodule.on, SIDES), strict=True))
        if (history_id := link.get("history")) not in histories:
            link, history_id = {}, next((each for each, one in histories.items() if _is_at(one, given)), None)
        if history_id is None:
            history_id, label = uuid.uuid4().hex, _free_label(nodule.label, histories)
            self._store(history_id, self._followed(label, nodule.corrections, given))
            return history_id
        history, now = histories[history_id], link_of(history_id, nodule)
        known = {number: entry.sighting for number, entry in enumerate(history.entries)}
        if link and link["name"] != now["name"]:
            history = replace(history, label=nodule.label, corrections=nodule.corrections)
        elif not link:
            history = replace(history, corrections=history.corrections or nodule.corrections)
        changes = {
            number: nodule.on(side)
            for side, number in zip(SIDES, numbers, strict=True)
            if link.get(side) != now[side] and _replaces(nodule.on(side), known[number], is_linked=bool(link))
        }
        if changes:
            corrections = nodule.corrections if link else history.corrections
            history = self._followed(history.label, corrections, known | changes)
        self._store(history_id, history)
        return history_id

    def _show_in_chosen_pair(self) -> None:
        """A nodule that the reader has changed since is left for `_take_from`."""
        nodules, state = self._nodules, LinkState(self._review.scans)
        if not (numbers := self._numbers(self._review, nodules)):
            return
        links, listed = state.links, nodules.by_key()
        is_unlinked = any(str(key) not in links for key in listed)  # and so may be one of the histories
        due: list[tuple[int | None, str, Nodule]] = []
        for history_id, history in self._stored().items():
            key, nodule = self.key_of(history_id), history.between(*numbers)
            if key is None:
                is_due = not is_unlinked and bool(set(numbers) & set(history.seen) or not history.seen)
            else:
                link = links[str(key)]
                is_due = key in listed and link_of(history_id, listed[key]) == link != link_of(history_id, nodule)
            due += [(key, history_id, nodule)] * is_due
        if due:
            with self._review.editing():
                for each in due:
                    self._put(*each)

    def _put(self, key: int | None, history_id: str, nodule: Nodule) -> None:
        key, state = self._nodules.put(key, nodule), LinkState(self._review.scans)
        state.links = state.links | {str(key): link_of(history_id, self._nodules.by_key()[key])}


def _is_readers(sighting: Sighting) -> bool:
    return sighting.clicked or sighting.edited


def _replaces(new: Sighting, known: Sighting, *, is_linked: bool) -> bool:
    """A pair's own search never overrules the reader, nor does an older click overrule an edit."""
    if is_linked:
        return _is_readers(new) or not _is_readers(known)
    return new.edited or (new.clicked and not known.edited)


def _is_at(history: History, sightings: dict[int, Sighting]) -> bool:
    return any(history.entries[number].sighting.holds(one.point) for number, one in sightings.items())


def _free_label(label: str, histories: dict[str, History]) -> str:
    """Each pair numbers its nodules and its proposals from 1."""
    taken = {history.label for history in histories.values()}
    if not (_PROPOSAL_LABEL.fullmatch(label) or (label in taken and _NODULE_LABEL.fullmatch(label))):
        return label
    return next(free for number in count(1) if (free := f"N{number}") not in taken)
