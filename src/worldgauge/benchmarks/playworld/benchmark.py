"""PlayWorld as the engine sees it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.playworld import official
from worldgauge.benchmarks.playworld.metrics import GROUPS, METRICS, ROLES
from worldgauge.benchmarks.playworld.outputs import with_videos
from worldgauge.benchmarks.playworld.task import DIMENSIONS, SPLITS, PlayWorldCase
from worldgauge.engine.benchmark import Benchmark, Dimension, Imported
from worldgauge.engine.options import Options
from worldgauge.engine.run import Run, RunInfo


class PlayWorld(Benchmark[PlayWorldCase]):
    name = "playworld"
    title = "PlayWorld"
    credit = "PlayWorld is the work of the authors of arXiv 2608.13552 (kxding/PlayWorld)."
    dataset_repository = "jocelynd/playworld-bench"
    official_judge = "gemini/gemini-3.1-pro"
    splits: tuple[str, ...] = ("all", *SPLITS)
    metrics = METRICS
    roles = ROLES
    groups = GROUPS

    def load(self, options: Options) -> Sequence[PlayWorldCase]:
        from worldgauge.benchmarks.playworld.dataset import in_split, read_cases

        cases = with_videos(read_cases(options.data_folder()), options.video_folder())
        return in_split(cases, options.split)

    def dimensions(
        self, values: Mapping[str, float | None], info: RunInfo
    ) -> Mapping[str, Dimension]:
        means = {name: Dimension.mean_of(values, [name]) for name in DIMENSIONS}
        return means | {"overall": Dimension.overall(means)}

    def official_files(self, run: Run) -> Mapping[str, Any]:
        return official.official_files(run)

    def read_official(self, path: Path, options: Options) -> Imported[PlayWorldCase]:
        from worldgauge.benchmarks.playworld.dataset import in_split, read_cases

        dataset = read_cases(options.data_folder())
        return official.read_official(path, dataset, in_split(dataset, options.split))
