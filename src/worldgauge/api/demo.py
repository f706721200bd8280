"""The demo: two sandbox models, one good and one flawed, scored on a small WBench dataset."""

from collections.abc import Callable
from pathlib import Path

from worldgauge.api.choices import PathLike, as_path
from worldgauge.api.evaluation import evaluate
from worldgauge.benchmarks import find_benchmark
from worldgauge.benchmarks.wbench.example import WBenchExample
from worldgauge.core.errors import SetupError
from worldgauge.core.files import visible_entries, write_text
from worldgauge.engine.benchmark import JUDGE
from worldgauge.engine.run import Run

MODELS: dict[str, dict[str, float]] = {
    "good": {},
    "flawed": {
        "blur": 0.4,
        "flicker": 0.4,
        "drift": 0.7,
        "changing_subject": 1.0,
        "forgotten_scene": 1.0,
    },
}
"""Each model's faults, with their strengths."""

CASES = ("orbit-1", "walk-1", "orbit-2", "walk-2", "orbit-3", "walk-3")
"""Six is the fewest on which a paired comparison can reach significance."""

_MARK = ".worldgauge-demo"


def demo(
    out: PathLike = "worldgauge-demo",
    *,
    cache: PathLike | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Run]:
    """Write `data/`, `videos/MODEL/` and `runs/MODEL/` under `out`, and give each model's run."""
    folder, example = as_path(out), WBenchExample(size=(480, 272))
    report = progress or (lambda done, total: None)
    _claim(folder)
    for seed, case in enumerate(CASES):
        example.write_case(folder / "data", case, seed)
    runs: dict[str, Run] = {}
    for model, faults in MODELS.items():
        videos = folder / "videos" / model
        for seed, case in enumerate(CASES):
            example.write_video(videos, case, seed, faults)
        runs[model] = evaluate(
            "wbench",
            folder / "data",
            videos,
            folder / "runs" / model,
            model=model,
            metrics=[name for name, is_judged in _metrics().items() if not is_judged],
            cache=cache,
            progress=lambda done, total: report(len(runs) * total + done, len(MODELS) * total),
        )
    return runs


def judged_metrics() -> list[str]:
    """The demo leaves these out, so that a key in the environment is never spent on it."""
    return [name for name, is_judged in _metrics().items() if is_judged]


def _metrics() -> dict[str, bool]:
    wbench = find_benchmark("wbench")
    return {
        metric.name: metric.judged or any(wbench.roles[r].lite == JUDGE for r in metric.roles)
        for metric in wbench.metrics
    }


def _claim(folder: Path) -> None:
    if folder.exists() and visible_entries(folder) and not (folder / _MARK).exists():
        raise SetupError(f"{folder} holds other files. Give --out a new or empty folder.")
    write_text(folder / _MARK, "")
