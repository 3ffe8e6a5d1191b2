"""Long work says how far it is. Whoever is `watching` may show that; otherwise it costs nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Stage:
    """The work may set `detail` and `fraction` at any time. Rate and time left follow from them."""

    name: str
    fraction: Callable[[], float | None] = lambda: None  # the share that is done, if that is known
    detail: str = ""
    started: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        seconds, done = time.monotonic() - self.started, self.fraction()
        parts = [self.detail] if self.detail else []
        if done:
            parts.append(f"{done:.0%}, {seconds * max(1 - done, 0) / done:.0f} s left")
        return f"{self.name}: {', '.join(parts)}" if parts else f"{self.name} ({seconds:.0f} s)"


_stages: ContextVar[list[Stage] | None] = ContextVar("stages", default=None)


@contextmanager
def watching() -> Iterator[list[Stage]]:
    """The stages under way, outermost first. Another thread may read the list."""
    stages: list[Stage] = []
    token = _stages.set(stages)
    try:
        yield stages
    finally:
        _stages.reset(token)


@contextmanager
def stage(name: str, fraction: Callable[[], float | None] = lambda: None) -> Iterator[Stage]:
    stages = _stages.get()
    stages = [] if stages is None else stages
    stages.append(Stage(name, fraction))
    try:
        yield stages[-1]
    finally:
        stages.pop()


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
