"""Where tasks run: here, on threads for a world that mostly waits, or on workers."""

import os
import queue
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from worldgauge.core.errors import SetupError
from worldgauge.engine.cache.digests import Digests
from worldgauge.engine.cache.store import Cache
from worldgauge.engine.generation.attempt import attempt
from worldgauge.engine.generation.folder import OutputFolder, Receipt
from worldgauge.engine.generation.identity import world_identity
from worldgauge.engine.generation.interface import Job, Task
from worldgauge.engine.workers.host import Host, Worker, WorkerLost
from worldgauge.engine.workers.threads import Crew, Inbox
from worldgauge.judges.config import JudgeOptions, Judging, open_judging
from worldgauge.worlds.catalog import WorldSpec
from worldgauge.worlds.world import World

_GRACE_SECONDS = 60
"""For a request that is in flight when the run stops: the job that it buys must be recorded."""


class Runner(Protocol):
    def load(self) -> None: ...

    def run(self, task: Task, key: str) -> Receipt: ...


@dataclass(frozen=True)
class _Here:
    folder: OutputFolder
    world: World
    agent: Judging | None

    def load(self) -> None:
        self.world.load()

    def run(self, task: Task, key: str) -> Receipt:
        return attempt(task, key, self.folder, self.world, self.agent)


@dataclass(frozen=True)
class Assignment:
    """What a worker is sent. With no task it only loads the world."""

    folder: OutputFolder
    spec: WorldSpec
    agent: JudgeOptions | None
    official_agent: str | None
    task: Task | None = None
    key: str = ""
    directory: Path = field(default_factory=Path.cwd)

    def run(self, host: Host) -> Receipt | None:
        if self.folder not in host.kept:
            host.kept[self.folder] = self._open(host.cache)
        runner: _Here = host.kept[self.folder]
        runner.load()
        return runner.run(self.task, self.key) if self.task else None

    def _open(self, cache: Cache) -> _Here:
        with suppress(OSError):
            os.chdir(self.directory)
        world = self.spec.open()
        if world_identity(self.spec, world, Digests(cache).or_none) != self.folder.world:
            raise SetupError(
                f"A worker finds other code or weights for {world.name} than the run began with. "
                "Keep them unchanged, and at the same path on every machine."
            )
        agent = open_judging(self.agent, self.official_agent) if self.agent else None
        return _Here(self.folder, world, agent)


@dataclass(frozen=True)
class _OnWorker:
    worker: Worker
    assignment: Assignment

    def load(self) -> None:
        try:
            self.worker.run(self.assignment)
        except WorkerLost as loss:
            raise SetupError(f"The worker that was loading the world {loss}.") from None

    def run(self, task: Task, key: str) -> Receipt:
        for _ in range(2):
            try:
                receipt = self.worker.run(replace(self.assignment, task=task, key=key))
                assert receipt is not None
                return receipt
            except WorkerLost as loss:
                receipt = Receipt(task.id, key, error=f"the worker {loss}")
                if loss.hung:
                    break
        assert receipt is not None
        self.assignment.folder.write_receipt(receipt)
        return receipt


def wants_workers(job: Job, spec: WorldSpec) -> bool:
    options = job.options
    if options.workers is None and not options.gpus and options.ray is None:
        return False
    if not isinstance(spec.world, str):
        raise SetupError("Workers make the world anew. Name it as file.py:Name, or use none.")
    if job.world.has("connect"):
        raise SetupError(f"{job.world.name} plays one case at a time. Leave out the workers.")
    if options.judge.max_calls is not None:
        raise SetupError("Workers cannot share --max-calls. Leave out one or the other.")
    return True


@contextmanager
def open_runners(job: Job, assignment: Assignment) -> Iterator[Sequence[Runner]]:
    """Nothing is started or loaded before it is needed."""
    if wants_workers(job, assignment.spec):
        from worldgauge.engine.workers.pool import open_workers

        with open_workers(job.options, Cache(job.options.cache)) as workers:
            yield [_OnWorker(worker, assignment) for worker in workers]
        return
    try:
        concurrency = max(1, getattr(job.world.adapter, "concurrency", 1))
        yield [_Here(assignment.folder, job.world, job.agent)] * concurrency
    finally:
        job.world.close()


def run_all(
    runners: Sequence[Runner], tasks: Sequence[tuple[Task, str]], then: Callable[[Receipt], None]
) -> None:
    """`then` is called on this thread with each receipt."""
    first = runners[0]
    if len(runners) == 1 and isinstance(first, _Here):
        for task, key in tasks:
            then(first.run(task, key))
        return
    inbox: Inbox = queue.SimpleQueue()
    crew = Crew(runners, inbox)
    try:
        for task, key in tasks:
            crew.submit(partial(_run, task, key), then)
        for _ in tasks:
            inbox.get()()
    finally:
        crew.close()
        if isinstance(first, _Here):
            # Closing the world wakes the threads that wait on it.
            first.world.close()
            crew.close(_GRACE_SECONDS)


def _run(task: Task, key: str, runner: Runner) -> Receipt:
    return runner.run(task, key)
