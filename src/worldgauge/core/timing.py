"""Where a run's time goes, by stage."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class _Ledger:
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    counted: float = 0.0


_LEDGER: ContextVar[_Ledger | None] = ContextVar("ledger", default=None)


@contextmanager
def recording() -> Iterator[dict[str, float]]:
    """Collects the seconds of every `timed` block that this thread runs."""
    ledger = _Ledger()
    token = _LEDGER.set(ledger)
    try:
        yield ledger.seconds
    finally:
        _LEDGER.reset(token)


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Charges the block to `stage`, less what blocks inside it are charged."""
    ledger = _LEDGER.get() or _Ledger()
    start, counted = time.perf_counter(), ledger.counted
    try:
        yield
    finally:
        own = time.perf_counter() - start - (ledger.counted - counted)
        ledger.seconds[stage] += own
        ledger.counted += own
