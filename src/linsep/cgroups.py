"""The limits that a container, a batch job or a service puts on this process, by Linux's control groups."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIPS = Path("/proc/self/cgroup")
MOUNTS = Path("/sys/fs/cgroup")


def memory_limit() -> float:
    """In bytes. Infinite if there is none."""
    names = "memory.max", "memory.high", "memory.limit_in_bytes"
    limits = (limit for folder in _folders("memory") for name in names for limit in _numbers(folder / name))
    return min(limits, default=math.inf)


def cpu_limit() -> float:
    """How many cores' time the process may take. Infinite if there is no limit."""
    limits = [math.inf]
    for folder in _folders("cpu"):
        names = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
        match [number for name in names for number in _numbers(folder / name)]:
            case [quota, period]:
                limits.append(quota / period)
    return min(limits)


def _folders(controller: str) -> Iterator[Path]:
    """Those of the process's group and of its ancestors, whose limits hold too. Some may not be there."""
    with suppress(OSError):
        for line in MEMBERSHIPS.read_text(errors="surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            # Version 1 has a tree for each set of controllers. Version 2 has one for all, and names none.
            if not controllers or controller in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                yield from (MOUNTS / controllers / part for part in (group, *group.parents))


def _numbers(file: Path) -> list[int]:
    """Those in a file, if it is there. "No limit" is written as max or as -1, which are passed over."""
    try:
        return [int(word) for word in file.read_text().split() if word.isdecimal()]
    except OSError:
        return []
