"""A report saved where the user says, without harm to any file of theirs.

The page's last line holds the digests of the page and its tables, so that a later report can tell them from others.
"""

import hashlib
import os
import re
from pathlib import Path

from mgrf_registration.base.errors import InputError, WouldOverwrite
from mgrf_registration.formats.folders import unfinished_name
from mgrf_registration.report.document import TABLE_ENDINGS, TITLE
from mgrf_registration.store.folders import check_not_locked, digest

_RECORD = re.compile(rb"<!-- MGRFRegistration wrote: ([0-9a-f ]+) -->\n")
_LARGEST_PAGE_BYTES = 200_000_000


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The report is a web page, so its name must end in .html, unlike {path}. A browser can print it to PDF."
        )
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")
    _earlier_digests(path)


def save_report_files(path: Path, page: str, tables: dict[str, bytes]) -> list[Path]:
    """`tables` are by the endings of their names. An earlier report's table that is no longer wanted is deleted."""
    ours, body = _earlier_digests(path), page.encode()
    digests = " ".join(hashlib.sha256(data).hexdigest() for data in (body, *tables.values()))
    files = {path: body + f"<!-- MGRFRegistration wrote: {digests} -->\n".encode()}
    obsolete = []
    for ending in TABLE_ENDINGS:
        table = path.with_name(path.stem + ending)
        is_ours = table.is_file() and digest(table) in ours
        if ending in tables:
            files[table] = tables[ending]
            if os.path.lexists(table) and not is_ours and not (table.is_file() and digest(table) in digests):
                raise _in_the_way(table)
        elif is_ours:
            obsolete.append(table)
    _replace_together(files, obsolete)
    return list(files)


def _earlier_digests(path: Path) -> list[str]:
    """Of the files of the report at `path`. Raises WouldOverwrite if anything but an unedited report is there."""
    if not os.path.lexists(path):
        return []
    if path.is_file() and path.stat().st_size < _LARGEST_PAGE_BYTES:
        data = path.read_bytes()
        if record := _RECORD.search(data):
            digests = record[1].decode().split()
            if record.end() == len(data) and hashlib.sha256(data[: record.start()]).hexdigest() == digests[0]:
                return digests
        # Reports in result folders, and those of format version 1, have no such line.
        elif not data or (data.startswith(b"<!DOCTYPE html>\n") and f"<title>{TITLE}</title>".encode() in data[:1000]):
            return []
    raise _in_the_way(path)


def _in_the_way(path: Path) -> WouldOverwrite:
    return WouldOverwrite(f"{path} would be overwritten, and it is not an earlier report's file as it was written.")


def _replace_together(files: dict[Path, bytes], obsolete: list[Path]) -> None:
    """All are written under other names first, so that a full disk or a locked file changes nothing."""
    partials = {path: path.with_name(unfinished_name()) for path in files}
    for path in filter(Path.exists, [*files, *obsolete]):
        check_not_locked(path)
    try:
        for path, partial in partials.items():
            partial.write_bytes(files[path])
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)
    for path in obsolete:
        path.unlink()
