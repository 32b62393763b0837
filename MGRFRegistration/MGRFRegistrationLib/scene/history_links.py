"""What ties a pair's nodule to its history in the study."""

import json
import zlib
from typing import Any

from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.store.nodule_fields import sighting_to_dict
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.review import PairReview
from MGRFRegistrationLib.scene.state import Field, PairState

type Link = dict[str, Any]  # "history": its ID; and a checksum of the nodule's "name" and of each side, as last seen


class LinkState(PairState):
    links = Field[dict[str, Link]]("historyLinks", {})  # by the nodule's key


def link_of(history_id: str, nodule: Nodule) -> Link:
    parts = {side: sighting_to_dict(nodule.on(side)) for side in SIDES}
    parts["name"] = {"label": nodule.label, **vars(nodule.corrections)}
    checksums = {name: zlib.crc32(json.dumps(part, sort_keys=True).encode()) for name, part in parts.items()}
    return {"history": history_id, **checksums}


def remove_linked(pair: PairReview, history_ids: list[str]) -> None:
    """Remove the pair's nodules that belong to these histories."""
    state = LinkState(pair.scans)
    if (
        keys := [key for key, link in state.links.items() if link["history"] in history_ids]
    ) and pair.scans.usable_sides:
        for key in keys:
            Nodules(pair).remove(int(key))
        state.links = {key: link for key, link in state.links.items() if key not in keys}
