"""The seven WBench metrics that a judge scores."""

from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.judged import interaction, physics, setting, switch
from worldgauge.engine.metric import Metric, Score

METRICS: tuple[Metric[WBenchCase], ...] = (
    Metric(
        "scene_adherence",
        setting.scene_adherence,
        "Whether the scenery and style last, and what was out of view appears",
        judged=True,
        worst=Score(setting.LOWEST),
    ),
    Metric(
        "subject_adherence",
        setting.subject_adherence,
        "Whether the subject keeps its look and moves as described",
        judged=True,
        worst=Score(setting.LOWEST),
    ),
    Metric(
        "event_edit_adherence",
        interaction.event_edit_adherence,
        "Whether each requested event happens, finishes and is right in its details",
        judged=True,
    ),
    Metric(
        "subject_action_adherence",
        interaction.subject_action_adherence,
        "Whether the subject does each requested action, to its end and plausibly",
        judged=True,
    ),
    Metric(
        "perspective_switch_adherence",
        switch.perspective_switch_adherence,
        "Whether each requested change of viewpoint ends in a proper view of the new kind",
        judged=True,
    ),
    Metric(
        "visual_plausibility",
        physics.visual_plausibility,
        "How true to common sense the look and motion are",
        roles=("plausibility",),
        worst=Score(physics.LOWEST_PLAUSIBILITY),
    ),
    Metric(
        "causal_fidelity",
        physics.causal_fidelity,
        "Whether things obey physics and cause and effect",
        judged=True,
    ),
)
