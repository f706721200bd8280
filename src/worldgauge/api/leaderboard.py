"""Ranking runs."""

from collections.abc import Sequence
from typing import Any

from worldgauge.api.runs import RunLike, as_run, benchmark_of, label_runs
from worldgauge.core.errors import SetupError
from worldgauge.engine.benchmark import Benchmark
from worldgauge.report.leaderboard.board import Leaderboard, build_leaderboard


def leaderboard(
    runs: Sequence[RunLike],
    *,
    by: str | None = None,
    published: bool = False,
    benchmark: str | Benchmark[Any] | None = None,
) -> Leaderboard:
    """Rank runs of one benchmark by its overall score, or `by` a dimension or metric.

    Runs that were not measured alike get tables of their own. `published` adds the authors' rows.
    """
    loaded = [as_run(run) for run in runs]
    names = sorted({run.info.benchmark for run in loaded})
    if len(names) != 1:
        raise SetupError(f"A leaderboard takes runs of one benchmark, not of {names}.")
    found = benchmark_of(loaded[0], benchmark)
    return build_leaderboard(found, loaded, label_runs(loaded), by, published)
