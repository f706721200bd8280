"""Comparing two runs, metric by metric."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from worldgauge.core.errors import SetupError
from worldgauge.engine.comparison.agreement import Agreement, judges_agreement
from worldgauge.engine.comparison.comparability import differences, have_same_videos
from worldgauge.engine.comparison.noise import noise_sources
from worldgauge.engine.comparison.pairing import Pairing, pair
from worldgauge.engine.metric import Metric
from worldgauge.engine.run import Run
from worldgauge.stats.paired import ALPHA, PairedTest, holm, paired_test

Verdict = Literal["a", "b", "none"]

_MOVERS = 5


@dataclass(frozen=True, kw_only=True)
class MetricComparison:
    a: float
    b: float
    difference: float
    """b - a, on the cases that both scored."""

    ci95: tuple[float, float] | None
    p_value: float
    p_adjusted: float = 1.0
    """Corrected for the number of metrics and comparisons. The verdict rests on it."""

    cases: int
    """Or scenes or stories, where those are what is resampled."""

    verdict: Verdict = "none"
    higher_is_better: bool
    fidelity: str
    values: Literal["corrected", "published"]
    model_failures: tuple[int, int]
    """In a and in b. They are in the values at the worst score, if the metric has one."""

    more_cases_needed: int | None = None
    """For a close call: how many more would settle it, if the difference seen is the true one."""

    noise: dict[str, float | None] | None
    moved_most: list[dict[str, Any]]
    only_a: list[str]
    only_b: list[str]

    @property
    def regressed(self) -> bool:
        return self.verdict == "a" or self.model_failures[1] > self.model_failures[0]


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    benchmark: str
    metrics: dict[str, MetricComparison] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    """Metrics that cannot be compared, each with why."""

    agreement: dict[str, Agreement] = field(default_factory=dict)
    """For metrics that two judges scored on the same videos."""

    collapsed: list[str] = field(default_factory=list)
    """Refused metrics on which b collapsed so widely that nothing was left to compare."""

    notes: list[str] = field(default_factory=list)

    @property
    def regressions(self) -> list[str]:
        """Where b is worse than a, or collapses on more cases."""
        return [name for name, metric in self.metrics.items() if metric.regressed] + self.collapsed

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"regressions": self.regressions}


def compare_runs(
    metrics: Sequence[Metric[Any]], a: Run, b: Run, labels: tuple[str, str], comparisons: int = 1
) -> Comparison:
    """`comparisons` is how many of these share the one 5% chance of a false verdict."""
    if a.info.benchmark != b.info.benchmark:
        raise SetupError(
            f"{labels[0]} is a run of {a.info.benchmark} and {labels[1]} of {b.info.benchmark}. "
            "Compare runs of one benchmark."
        )
    result = Comparison(*labels, a.info.benchmark)
    same_videos = have_same_videos(a, b)
    tests: dict[str, PairedTest] = {}
    barred: dict[str, set[Verdict]] = {}
    for metric in metrics:
        name = metric.name
        measured = [_is_measured(run, name) for run in (a, b)]
        if not all(measured):
            if any(measured):
                result.refused[name] = f"only {labels[measured.index(True)]} scored it"
            continue
        unlike = differences(a, b, name)
        pairing = pair(metric, a.by_metric[name], b.by_metric[name], a.info.rules)
        if same_videos and unlike.keys() == {"judge"}:
            if agreement := judges_agreement(a.by_metric[name], b.by_metric[name]):
                result.agreement[name] = agreement
        elif unlike:
            result.refused[name] = "; ".join(unlike.values())
        elif found := _compare_metric(metric, pairing, b):
            result.metrics[name], tests[name] = found
            barred[name] = _barred_from_winning(pairing)
        else:
            result.refused[name] = "no case was scored by both runs"
            if pairing.b.model_failures > pairing.a.model_failures:
                result.collapsed.append(name)

    adjusted = holm([test.p_value for test in tests.values()])
    for (name, test), p_value in zip(tests.items(), adjusted, strict=True):
        p_value, count = min(1.0, p_value * comparisons), len(tests) * comparisons
        result.metrics[name] = _decided(result.metrics[name], test, p_value, count, barred[name])
    if own := [name for name, found in result.metrics.items() if found.values == "published"]:
        result.notes.append(f"For want of corrected values, published ones: {', '.join(own)}.")
    for key in sorted({*a.info.settings, *b.info.settings}):
        if (one := a.info.settings.get(key)) != (other := b.info.settings.get(key)):
            result.notes.append(f"The setting {key} differs: {one} and {other}.")
    return result


def _is_measured(run: Run, metric: str) -> bool:
    return any(r.status == "scored" or r.cause == "model" for r in run.by_metric.get(metric, ()))


def _compare_metric(
    metric: Metric[Any], pairing: Pairing, b: Run
) -> tuple[MetricComparison, PairedTest] | None:
    if not pairing.a.groups:
        return None
    test = paired_test(pairing.aggregation, pairing.tallies(pairing.a), pairing.tallies(pairing.b))
    if not np.isfinite(test.difference):
        return None
    comparison = MetricComparison(
        a=test.a,
        b=test.b,
        difference=test.difference,
        ci95=test.ci95,
        p_value=test.p_value,
        cases=test.groups,
        higher_is_better=metric.higher_is_better,
        fidelity=b.summary["metrics"][metric.name]["fidelity"],
        values="corrected" if pairing.corrected or b.info.rules == "corrected" else "published",
        model_failures=(pairing.a.model_failures, pairing.b.model_failures),
        noise=noise_sources(pairing),
        moved_most=_moved_most(pairing),
        only_a=pairing.a.alone,
        only_b=pairing.b.alone,
    )
    return comparison, test


def _moved_most(pairing: Pairing) -> list[dict[str, Any]]:
    values = zip(
        pairing.values(pairing.a).tolist(), pairing.values(pairing.b).tolist(), strict=True
    )
    moves: list[dict[str, Any]] = [
        {"case": name, "a": a, "b": b, "difference": b - a}
        for name, (a, b) in zip(pairing.a.groups, values, strict=True)
        if abs(b - a) > 0
    ]
    return sorted(moves, key=lambda move: -abs(move["difference"]))[:_MOVERS]


def _barred_from_winning(pairing: Pairing) -> set[Verdict]:
    """More collapses make b a regression. They cost a its win only where they left its mean."""
    bars: dict[Verdict, bool] = {
        "a": pairing.a.left_out > pairing.b.left_out,
        "b": pairing.b.model_failures > pairing.a.model_failures
        or pairing.b.left_out > pairing.a.left_out,
    }
    return {side for side, is_barred in bars.items() if is_barred}


def _decided(
    found: MetricComparison, test: PairedTest, p_value: float, tests: int, barred: set[Verdict]
) -> MetricComparison:
    if p_value > ALPHA:
        needed = test.groups_needed(ALPHA / tests)
        more = None if needed is None else max(1, needed - test.groups)
        return replace(found, p_adjusted=p_value, more_cases_needed=more)
    leader: Verdict = "b" if (found.difference > 0) == found.higher_is_better else "a"
    return replace(found, p_adjusted=p_value, verdict="none" if leader in barred else leader)
