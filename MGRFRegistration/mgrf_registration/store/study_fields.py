"""A nodule's history to and from JSON values, whole with its outlines."""

from mgrf_registration.store.json_values import fields_from_json, fields_to_json
from mgrf_registration.store.nodule_fields import sighting_from_dict, sighting_to_dict
from mgrf_registration.store.versions import Json
from mgrf_registration.study.history import Entry, History


def history_to_dict(history: History) -> Json:
    entries = [
        fields_to_json(entry, without=["sighting"]) | {"sighting": sighting_to_dict(entry.sighting)}
        for entry in history.entries
    ]
    return fields_to_json(history, without=["entries"]) | {"entries": entries}


def history_from_dict(stored: Json) -> History:
    entries = (fields_from_json(Entry, one, sighting=sighting_from_dict(one["sighting"])) for one in stored["entries"])
    return fields_from_json(History, stored, entries=tuple(entries))
