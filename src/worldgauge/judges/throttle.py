"""Admission of calls to one judge: how many at once, how soon, and how many in all."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Throttle:
    """Narrows to the number of calls that the server is accepting, and widens again slowly.

    Once stopped, every waiting and later call raises the reason at once.
    """

    def __init__(self, concurrency: int) -> None:
        self._ceiling = concurrency
        self._limit = float(concurrency)
        self._in_flight = 0
        self._resume_at = 0.0
        self._lock = threading.Lock()
        self._room = threading.Condition(self._lock)
        self._stopped = threading.Event()
        self._stop_reason: Callable[[], Exception] | None = None

    @property
    def limit(self) -> int:
        return int(self._limit)

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._room:
            while True:
                self._raise_if_stopped()
                pause = self._resume_at - time.monotonic()
                if pause <= 0 and self._in_flight < self.limit:
                    break
                self._room.wait(pause if pause > 0 else None)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._room:
                self._in_flight -= 1
                self._room.notify_all()

    def slow_down(self, pause: float) -> None:
        """Call inside a slot whose call was rate-limited. Holds every caller back for `pause` s."""
        with self._lock:
            self._limit = max(1.0, min(self._limit, self._in_flight - 1))
            self._resume_at = max(self._resume_at, time.monotonic() + pause)

    def speed_up(self) -> None:
        """Call after a success: a full round of them admits one more call."""
        with self._lock:
            self._limit = min(self._ceiling, self._limit + 1 / self._limit)

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)
        self._raise_if_stopped()

    def stop(self, reason: Callable[[], Exception]) -> None:
        """`reason` builds a fresh exception for each thread. The first reason given stands."""
        with self._room:
            self._stop_reason = self._stop_reason or reason
            self._stopped.set()
            self._room.notify_all()

    def _raise_if_stopped(self) -> None:
        if self._stop_reason is not None:
            raise self._stop_reason()
