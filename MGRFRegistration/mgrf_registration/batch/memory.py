"""How much memory this process may use: the least of the machine's, its control groups' and SLURM's limits."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_BYTES_IF_UNKNOWN = 8e9
_MEBIBYTE = 1 << 20


def memory_bytes(root: Path = Path("/"), environment: Mapping[str, str] = os.environ) -> float:
    limits = [*_control_group_limits(root), *_slurm_limits(environment)]
    with suppress(AttributeError, ValueError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return min((limit for limit in limits if limit > 0), default=_BYTES_IF_UNKNOWN)


def _control_group_limits(root: Path) -> Iterator[int]:
    """A limit may be set on this process's group or on any above it. Version 2 names no controller."""
    lines = ["0::/", "1:memory:/"]
    with suppress(OSError):
        lines += (root / "proc/self/cgroup").read_text().splitlines()
    for line in lines:
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # "max" means no limit
                yield int((root / "sys/fs/cgroup" / mount / folder / name).read_text())


def _slurm_limits(environment: Mapping[str, str]) -> Iterator[int]:
    with suppress(KeyError, ValueError):
        yield int(environment["SLURM_MEM_PER_NODE"]) * _MEBIBYTE
    with suppress(KeyError, ValueError):
        cores = environment.get("SLURM_CPUS_ON_NODE") or environment.get("SLURM_CPUS_PER_TASK", "1")
        yield int(environment["SLURM_MEM_PER_CPU"]) * int(cores) * _MEBIBYTE
