"""DICOM: slices (headers), stacks (volumes in a series), series (the choice), layout, pixels, and tags (ScanInfo)."""

from pathlib import Path


def starts_as_dicom(path: Path) -> bool:
    """Older files have no preamble, and start with a tag of group 2 or 8."""
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or start[:2] in (b"\x02\x00", b"\x08\x00")
