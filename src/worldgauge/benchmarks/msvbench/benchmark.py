"""MSVBench as the engine sees it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from worldgauge.benchmarks.msvbench import dataset, footage, official
from worldgauge.benchmarks.msvbench.environment import chosen_metrics
from worldgauge.benchmarks.msvbench.metrics import MODULES, SUB_METRICS, TOTALS, total
from worldgauge.benchmarks.msvbench.roles import ROLES
from worldgauge.benchmarks.msvbench.story import Story
from worldgauge.engine.benchmark import Benchmark, Dimension, Imported
from worldgauge.engine.options import Options
from worldgauge.engine.plan import model_name
from worldgauge.engine.run import Run, RunInfo


class MsvBench(Benchmark[Story]):
    name = "msvbench"
    title = "MSVBench"
    credit = "MSVBench is the work of its authors (arXiv 2602.23969)."
    dataset_repository = "MrSunshy/MSVBench"
    dataset_ignore = ("ConsistencyEvalModels.zip",)
    official_judge = "gemini/gemini-2.5-flash"
    metrics = tuple(sub.metric for sub in SUB_METRICS)
    roles = ROLES
    groups = {
        module: [sub.name for sub in subs if sub.metric.default] for module, subs in MODULES.items()
    } | {sub.alias: [sub.name] for sub in SUB_METRICS}

    def settings_model(self) -> type[BaseModel]:
        return dataset.Settings

    def load(self, options: Options) -> Sequence[Story]:
        root = dataset.dataset_root(options)
        name = options.model or model_name(options.videos)
        method = dataset.choose_method(root, self.settings(options).method, name)
        stories = dataset.read_stories(root, method)
        return footage.with_videos(stories, footage.video_roots(root, method, options))

    def check_selection(self, cases: Sequence[Story], options: Options) -> None:
        footage.warn_of_miscounts(cases)

    def default_metrics(self, options: Options) -> Sequence[str]:
        return super().default_metrics(options) if options.metrics else chosen_metrics(os.environ)

    def dimensions(
        self, values: Mapping[str, float | None], info: RunInfo
    ) -> Mapping[str, Dimension]:
        return {module: total(module, values, info.rules) for module in TOTALS}

    def official_files(self, run: Run) -> Mapping[str, Any]:
        return official.official_files(run)

    def read_official(self, path: Path, options: Options) -> Imported[Story]:
        stories: Sequence[Story] = ()
        if options.data is not None:
            root = dataset.dataset_root(options)
            name = options.model or model_name(path if path.is_dir() else path.parent)
            method = dataset.choose_method(root, self.settings(options).method, name)
            stories = dataset.read_stories(root, method)
        return official.read_official(path, {story.id: story for story in stories}, options.rules)
