"""How much memory the data may take."""

import re

from linsep.cgroups import memory_limit
from linsep.errors import InputError

UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
SMALLEST = 2**10
COPIES = 3  # training in memory holds the table, a copy of it for the hold-out, and their encoding
SMALLEST_BATCH, LARGEST_BATCH = 2**20, 2**25  # larger ones are no faster


def memory_budget(memory: int | str | None) -> int:
    """Bytes, from a number or a size. None is half of what the machine, or the container, has to spare.

    >>> memory_budget("512M"), memory_budget("1.5 GiB")
    (536870912, 1610612736)
    """
    if memory is None:
        return _available() // 2
    size = re.fullmatch(r"(\d{1,18}(?:\.\d*)?|\.\d+) *([kmgt]?)(?:i?b)?", str(memory).strip().lower())
    if not size or (budget := int(float(size[1]) * UNITS[size[2]])) < SMALLEST:
        raise InputError(f"--memory must be a size with its unit, such as 512M or 4G, not {memory!r}.")
    return budget


def _available() -> int:
    import psutil

    return int(min(psutil.virtual_memory().available, memory_limit()))


def fits(table_bytes: int, budget: int) -> bool:
    return COPIES * table_bytes <= budget


def batch_bytes_within(budget: int) -> int:
    """Several batches are alive at once: being read and being worked on."""
    return min(max(budget // 16, SMALLEST_BATCH), LARGEST_BATCH)


def chunk_bytes_within(batch_bytes: int, n_columns: int) -> int:
    """The input to parse at a time. A wide table gets more, since each column costs time in each chunk."""
    return min(max(batch_bytes // 16, 4096 * n_columns), batch_bytes // 3)
