"""Which LIDC-IDRI patients the network never sees."""

import zlib

_GROUPS = 6
WHOLE_SCANS = ("LIDC-IDRI-0001", "LIDC-IDRI-0002")  # the chests that simulated nodules are trained in


def group_of(patient: str) -> int:
    return zlib.crc32(patient.encode()) % _GROUPS


def is_set_aside(patient: str) -> bool:
    return group_of(patient) == 0 and patient not in WHOLE_SCANS
