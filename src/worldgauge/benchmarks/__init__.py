"""The benchmarks. Each package here has a `BENCHMARK`, and none imports another."""

import importlib
from typing import Any

from worldgauge.core.errors import SetupError
from worldgauge.core.plugins import entry_points, load_object, submodule_names, unknown
from worldgauge.engine.benchmark import Benchmark

LOOSE_VIDEOS = "video"
"""The name of runs over files that belong to no dataset."""


def benchmark_names() -> list[str]:
    return [*submodule_names(__name__), *entry_points("benchmarks")]


def find_benchmark(name: str | Benchmark[Any]) -> Benchmark[Any]:
    """One of ours, one from a `worldgauge.benchmarks` entry point, or `path/to/file.py:Name`."""
    found: Any
    if isinstance(name, Benchmark):
        return name
    if name == LOOSE_VIDEOS:
        found = importlib.import_module(f"{__name__}.wbench.loose").LooseVideos
    elif name.lower() in submodule_names(__name__):
        found = importlib.import_module(f"{__name__}.{name.lower()}").BENCHMARK
    elif spec := name if ":" in name else entry_points("benchmarks").get(name):
        found = load_object(spec)
    else:
        raise unknown("benchmark", name, benchmark_names())
    benchmark = found() if isinstance(found, type) else found
    if not isinstance(benchmark, Benchmark):
        raise SetupError(f"{name} is not a worldgauge.Benchmark. See docs/architecture.md.")
    return benchmark
