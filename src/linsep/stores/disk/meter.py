"""Show the rate of a pass over the rows."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from linsep.progress import stage


@contextmanager
def metered(name: str, share_done: Callable[[int], float | None]) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each further number of rows. `share_done` gets their total so far."""
    done = 0

    def count(rows: int) -> None:
        nonlocal done
        done += rows
        shown.detail = f"{done:,} rows, {done / max(time.monotonic() - shown.started, 1e-3):,.0f} rows/s"

    with stage(name, lambda: share_done(done)) as shown:
        yield count
