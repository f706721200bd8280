"""Threads that never keep an interrupted command alive, as those of `concurrent.futures` would."""

import queue
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

ToolT = TypeVar("ToolT")
T = TypeVar("T")

Inbox = queue.SimpleQueue[Callable[[], None]]
"""Calls that the scheduling thread is to make, so that its state needs no lock."""


class Crew(Generic[ToolT]):
    """One thread for each tool. Threads start as work arrives."""

    def __init__(self, tools: Sequence[ToolT], inbox: Inbox) -> None:
        self._unused = list(tools)
        self._inbox = inbox
        self._tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._started = 0
        self._closed = False

    def submit(self, work: Callable[[ToolT], T], then: Callable[[T], None]) -> None:
        """Run `work` on a thread. The inbox gives `then` its result, or raises its error."""
        self._tasks.put((work, then))
        if self._unused:
            self._started += 1
            threading.Thread(target=self._serve, args=[self._unused.pop(0)], daemon=True).start()

    def close(self) -> None:
        self._closed = True
        for _ in range(self._started):
            self._tasks.put(None)

    def _serve(self, tool: ToolT) -> None:
        while (task := self._tasks.get()) is not None and not self._closed:
            work, then = task
            try:
                self._inbox.put(partial(then, work(tool)))
            except BaseException as error:
                self._closed = True
                self._inbox.put(partial(_raise, error))
            del task, work, then


def _raise(error: BaseException) -> None:
    raise error
