"""PAWBench in the viewer: each scene's statistics, and its outcomes against their true odds."""

from worldgauge.benchmarks.pawbench.case import CALIBRATION
from worldgauge.benchmarks.pawbench.results import JudgedScene, judged_scenes
from worldgauge.engine.panels import Bars, Cell, Panel, Table
from worldgauge.engine.run import Run

_COLUMNS = ("scene", "group", "status", "outcomes", "unreadable")
_CALIBRATION_NOTE = (
    "The floor is the mean TVD of a perfect sampler with as many outcomes, and p the exact chance "
    "that it would be at least this far off. Among 25 scenes, expect one below 0.05 by chance."
)


def panels(run: Run) -> list[Panel]:
    scenes = judged_scenes(run)
    calibration = [_row(s) + _chance(s) for s in scenes if s.track == CALIBRATION]
    coverage = [_row(scene) for scene in scenes if scene.track != CALIBRATION]
    columns = (*_COLUMNS, "TVD %", "95% interval", "floor %", "p")
    tables = [
        Table("Calibration scenes", columns, calibration, _CALIBRATION_NOTE),
        Table("Coverage scenes", (*_COLUMNS, "coverage %"), coverage),
    ]
    return [*(t for t in tables if t.rows), *(_plot(s) for s in scenes if s.result.outcomes)]


def _row(scene: JudgedScene) -> list[Cell]:
    result = scene.result
    return [scene.id, scene.group, result.status, result.outcomes, result.nulls, result.value]


def _chance(scene: JudgedScene) -> list[Cell]:
    found = scene.statistics()
    interval = found["ci95"] and "{:.1f} to {:.1f}".format(*found["ci95"])
    p_value = None if found["p_value"] is None else f"{found['p_value']:.2g}"
    return [interval, found["perfect_sampler_floor"], p_value]


def _plot(scene: JudgedScene) -> Bars:
    result = scene.result
    series = {"observed": [count / result.outcomes for count in result.counts.values()]}
    if result.reference is not None:
        series["reference"] = list(result.reference.values())
    note = f"{result.outcomes} outcomes in {result.rollouts} rollouts"
    return Bars(f"{scene.id} ({scene.track})", list(result.counts), series, maximum=1, note=note)
