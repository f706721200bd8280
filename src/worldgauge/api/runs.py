"""Opening runs, and making them from the reference tools' results."""

from typing import Any, Unpack

from worldgauge.api.choices import Choices, PathLike, as_options, as_path
from worldgauge.benchmarks import find_benchmark
from worldgauge.engine import importing, run_folder
from worldgauge.engine.benchmark import Benchmark
from worldgauge.engine.run import Run
from worldgauge.report.page import write_report


def load_run(folder: PathLike) -> Run:
    return run_folder.load_run(as_path(folder))


def import_results(
    benchmark: str | Benchmark[Any],
    path: PathLike,
    data: PathLike | None,
    out: PathLike,
    **choices: Unpack[Choices],
) -> Run:
    """Turn a reference tool's results into a run, recomputing its aggregates."""
    found = find_benchmark(benchmark)
    options = as_options(choices, data)
    return importing.import_results(
        found, as_path(path), options, as_path(out), lambda run: write_report(run, found)
    )
