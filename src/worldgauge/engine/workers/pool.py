"""Workers of any kind, and what is done when one is lost."""

import logging
import os
import threading
from collections import Counter
from dataclasses import replace
from typing import Protocol

from worldgauge.core.errors import InfrastructureFailure, SetupError
from worldgauge.core.threads import thread_budget
from worldgauge.engine.cache.store import Cache
from worldgauge.engine.options import Options
from worldgauge.engine.workers.job import Job, JobResult, run_job
from worldgauge.engine.workers.models import Models

log = logging.getLogger("worldgauge")


class WorkerLost(Exception):
    """The worker crashed or hung. Its next job starts a new one."""

    def __init__(self, what_happened: str, *, hung: bool = False) -> None:
        super().__init__(what_happened)
        self.hung = hung


class Worker(Protocol):
    def run(self, job: Job) -> JobResult:
        """Raises `WorkerLost`, or the `SetupError` that the job raised."""

    def close(self) -> None:
        """May be called from another thread, while a job runs."""


class InProcessWorker:
    """Its models outlive the run, so that a training loop loads them once."""

    _models = Models()
    _busy = threading.Lock()

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def run(self, job: Job) -> JobResult:
        with self._busy:
            return run_job(job, self._cache, self._models)

    def close(self) -> None:
        self._models.forget_failures()

    @classmethod
    def release_models(cls) -> None:
        cls._models = Models()


def open_workers(options: Options, cache: Cache) -> list[Worker]:
    """No process starts before its first job, so a cached rerun starts none."""
    if options.workers is None and not options.gpus:
        return [InProcessWorker(cache)]
    from worldgauge.engine.workers.process import ProcessWorker

    count = max(options.workers or 0, len(options.gpus))
    threads = max(1, thread_budget() // count)
    gpus = _device_names(options.gpus) or [None]
    return [
        ProcessWorker(cache.folder, threads, gpus[index % len(gpus)], options.timeout)
        for index in range(count)
    ]


def _device_names(gpus: tuple[int, ...]) -> list[str | None]:
    """`--gpus` counts among the devices that a job scheduler has left visible."""
    stated = os.environ.get("CUDA_VISIBLE_DEVICES")
    if stated is None:
        return [str(gpu) for gpu in gpus]
    visible = [name.strip() for name in stated.split(",") if name.strip()]
    if gpus and max(gpus) >= len(visible):
        raise SetupError(f"--gpus names {max(gpus)}, but CUDA_VISIBLE_DEVICES is {stated!r}.")
    return [visible[gpu] for gpu in gpus]


def run_supervised(worker: Worker, job: Job) -> JobResult:
    """After a loss, each signal is tried alone, so that only the one to blame fails."""
    try:
        return worker.run(job)
    except WorkerLost as loss:
        if loss.hung and len(job.signals) == 1:
            return JobResult((InfrastructureFailure(f"the worker {loss}"),))
        log.warning("A worker %s. Its work is being tried again, a signal at a time.", loss)
    results = [_run_once(worker, replace(job, signals=(signal,))) for signal in job.signals]
    seconds: Counter[str] = Counter()
    for result in results:
        seconds.update(result.seconds)
    outcomes = tuple(result.outcomes[0] for result in results)
    return JobResult(outcomes, seconds, next((r.device for r in results if r.device), None))


def _run_once(worker: Worker, job: Job) -> JobResult:
    try:
        return worker.run(job)
    except WorkerLost as loss:
        return JobResult((InfrastructureFailure(f"the worker {loss}"),))
