"""PAWBench as the engine sees it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from worldgauge.benchmarks.pawbench.case import CALIBRATION, COVERAGE, METRIC_OF, TRUST, Rollout
from worldgauge.benchmarks.pawbench.scores import TRUST_PARTS, SceneMean
from worldgauge.core.errors import NotApplicable, SetupError
from worldgauge.engine.benchmark import Benchmark, Imported
from worldgauge.engine.metric import Metric, Score
from worldgauge.engine.options import Options
from worldgauge.engine.run import Run
from worldgauge.engine.selection import select_metrics
from worldgauge.engine.setup import Setup
from worldgauge.stats.aggregation import Mean

if TYPE_CHECKING:
    from pydantic import BaseModel

_PASS_RATE = SceneMean("passing", failing=0)


async def _outcome(track: str, case: Rollout, setup: Setup) -> Score:
    from worldgauge.benchmarks.pawbench.judging import read_outcome

    if case.scene.track != track:
        raise NotApplicable(f"the scene is on the {case.scene.track} track")
    return await read_outcome(case, setup.judge())


async def _trust(case: Rollout, setup: Setup) -> Score:
    from worldgauge.benchmarks.pawbench.judging import audit_trust

    return await audit_trust(case, setup.judge())


METRICS: tuple[Metric[Rollout], ...] = (
    Metric(
        METRIC_OF[CALIBRATION],
        partial(_outcome, CALIBRATION),
        "How far the outcomes' frequencies are from their true odds, over the scenes that pass",
        judged=True,
        higher_is_better=False,
        span=(0, 100),
        worst=None,
        aggregation=SceneMean(),
        parts={
            "perfect_sampler_floor": SceneMean("floor"),
            "scene_pass_rate": _PASS_RATE,
            "failing_scenes_at_worst": SceneMean(failing=100),
        },
    ),
    Metric(
        METRIC_OF[COVERAGE],
        partial(_outcome, COVERAGE),
        "The share of possible outcomes that come up at all, over the scenes that pass",
        judged=True,
        span=(0, 100),
        worst=None,
        aggregation=SceneMean(),
        parts={"scene_pass_rate": _PASS_RATE, "failing_scenes_at_worst": SceneMean(failing=0)},
    ),
    Metric(
        TRUST,
        _trust,
        "The share of videos that the judge's audit trusts; it affects no other score",
        judged=True,
        parts={name: Mean(name) for name in TRUST_PARTS},
    ),
)


class PAWBench(Benchmark[Rollout]):
    name = "pawbench"
    title = "PAWBench"
    credit = "PAWBench and its judge PAWEval are the work of their authors (arXiv 2608.27345)."
    dataset_repository = "Andrew613/PAWBench"
    official_judge = "openrouter/google/gemini-3.5-flash"
    splits = ("all", CALIBRATION, COVERAGE)
    metrics = METRICS
    groups = MappingProxyType(
        {"outcome": tuple(METRIC_OF.values()), **{track: (m,) for track, m in METRIC_OF.items()}}
    )

    def settings_model(self) -> "type[BaseModel] | None":
        from worldgauge.benchmarks.pawbench.grid import PAWBenchSettings

        return PAWBenchSettings

    def load(self, options: Options) -> Sequence[Rollout]:
        from worldgauge.benchmarks.pawbench.grid import read_grid
        from worldgauge.benchmarks.pawbench.package import read_scenes

        return read_grid(read_scenes(options.data_folder()), options, self.settings(options))

    def check_selection(self, cases: Sequence[Rollout], options: Options) -> None:
        from worldgauge.benchmarks.pawbench.grid import NO_RUBRICS, check_grid

        names = [metric.name for metric in select_metrics(self, options)]
        check_grid(cases, names, allow_missing=self.settings(options).allow_missing)
        if cases[0].rubrics is None and (options.judge.judge or options.judge.model):
            raise SetupError(NO_RUBRICS)

    def official_files(self, run: Run) -> Mapping[str, Any]:
        from worldgauge.benchmarks.pawbench.official import official_files

        return official_files(run)

    def read_official(self, path: Path, options: Options) -> Imported[Rollout]:
        from worldgauge.benchmarks.pawbench.package import read_scenes
        from worldgauge.benchmarks.pawbench.rows import read_rows

        return read_rows(path, read_scenes(options.data_folder()), options)
