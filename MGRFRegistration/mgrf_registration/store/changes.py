"""Proposed changes as JSON values for a scene, and as changes.json and changes.csv in a result folder."""

import json
import zlib
from pathlib import Path

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.tables import write_table
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Proposal
from mgrf_registration.nodules.table import spreadsheet_of
from mgrf_registration.store.index import files_of_result
from mgrf_registration.store.json_values import fields_from_json, fields_to_json
from mgrf_registration.store.nodule_fields import nodule_from_dict, nodule_to_dict
from mgrf_registration.store.versions import FORMAT_VERSION, Json, check_format_version

CHANGES_JSON, CHANGES_CSV = "changes.json", "changes.csv"
_LEADING_COLUMNS = ["label", "kind", "decision", "score"]


def changes_to_dict(found: FoundChanges) -> Json:
    """`changes` and `summary` are for other programs to read. `proposals` is what they are restored from."""
    proposals = [fields_to_json(one, ["nodule"]) | {"nodule": nodule_to_dict(one.nodule)} for one in found.proposals]
    readable = {"summary": found.summary, "searched_share": found.coverage.searched_share, "changes": found.records()}
    stored = fields_to_json(found, ["proposals"]) | {"proposals": proposals}
    return {"format_version": FORMAT_VERSION, **readable, **stored}


def changes_from_dict(stored: Json, name: str = "The list of changes") -> FoundChanges:
    check_format_version(stored, name)
    proposals = (fields_from_json(Proposal, one, nodule=nodule_from_dict(one["nodule"])) for one in stored["proposals"])
    return fields_from_json(FoundChanges, stored, proposals=tuple(proposals))


def write_changes(folder: Path, found: FoundChanges) -> None:
    (folder / CHANGES_JSON).write_text(json.dumps(changes_to_dict(found), indent=1) + "\n", "utf-8")
    table = spreadsheet_of(found.records()) if found.proposals else (_LEADING_COLUMNS, [])
    write_table(folder / CHANGES_CSV, *table)


def load_changes(folder: Path) -> FoundChanges | None:
    """None if the result that is now in `folder` has not been searched."""
    if CHANGES_JSON not in files_of_result(folder):
        return None
    path = folder / CHANGES_JSON
    try:
        return changes_from_dict(json.loads(path.read_text("utf-8-sig")), str(path))
    except FileNotFoundError:
        return None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(f"{path} is damaged ({error!s}). Delete it, and search for changes again.") from error
