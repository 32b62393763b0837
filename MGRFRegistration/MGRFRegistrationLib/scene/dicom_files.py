"""The DICOM files that a scan node was read from."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import slicer

from mgrf_registration.chest.scan import ImageNumbers
from MGRFRegistrationLib.scene.nodes import Node

SOURCE_ATTRIBUTE = "MGRFRegistration.Source"  # on a scan that the module read: its file or folder


def open_database() -> Any:
    """Slicer's DICOM database, or None."""
    database = getattr(slicer, "dicomDatabase", None)
    return database if database and database.isOpen else None


def source_path(node: Node) -> str | None:
    return node.GetAttribute(SOURCE_ATTRIBUTE) or None


def source_files(node: Node, *, first_only: bool = False) -> list[str]:
    """The DICOM module leaves the instances' UIDs on a node; Add Data leaves the names of files of any type."""
    uids, storage, database = node.GetAttribute("DICOM.instanceUIDs"), node.GetStorageNode(), open_database()
    if uids and database:
        names = [database.fileForInstance(uid) for uid in (uids.split(maxsplit=1)[:1] if first_only else uids.split())]
    elif storage:
        others = range(0 if first_only else storage.GetNumberOfFileNames())
        names = [storage.GetFileName(), *map(storage.GetNthFileName, others)]
    else:
        names = []
    return list(dict.fromkeys(filter(None, names)))


@lru_cache(maxsize=16)
def image_numbers_in(names: tuple[str, ...]) -> ImageNumbers | None:
    """None unless the files are DICOM, and at hand."""
    from mgrf_registration.formats.dicom.slices import read_dicom_file
    from mgrf_registration.formats.dicom.tags import image_numbers_from_tags

    files = [read_dicom_file(path) for path in map(Path, names) if path.is_file()]
    return image_numbers_from_tags(one.tag_as_shown for file in files if file for one in file.slices)
