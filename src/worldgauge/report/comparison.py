"""Comparisons in words, and in the terminal."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from worldgauge.engine.comparison.compare import Comparison, MetricComparison
from worldgauge.report.terminal import new_table, say
from worldgauge.report.wording import counted, interval, number, printable, some

_WORDS = {"b": ("better", "bold green"), "a": ("worse", "bold red"), "none": ("no verdict", "dim")}
_HOPELESS_CASES = 10_000


def conclusion(comparison: Comparison) -> str:
    """What was found about b, in a sentence."""
    metrics = comparison.metrics
    findings = {
        "is worse on": [name for name, m in metrics.items() if m.verdict == "a"],
        "is better on": [name for name, m in metrics.items() if m.verdict == "b"],
        "collapses on more cases in": [
            n for n in comparison.regressions if n not in metrics or metrics[n].verdict != "a"
        ],
    }
    found = [f"{finding} {', '.join(names)}" for finding, names in findings.items() if names]
    if not found:
        return f"No difference between {comparison.a} and {comparison.b} stands out from the noise."
    return f"Against {comparison.a}, {comparison.b} {'; and '.join(found)}."


def remarks(comparison: Comparison, metric: MetricComparison) -> list[str]:
    """What a reader should know beside one metric's numbers."""
    lines = []
    if any(metric.model_failures):
        lines.append("collapsed on {} and {} of the cases".format(*metric.model_failures))
    for label, cases in ((comparison.a, metric.only_a), (comparison.b, metric.only_b)):
        if cases:
            lines.append(f"only {label} scored {some(cases)}")
    if metric.noise:
        parts = [f"{name} {number(sd)}" for name, sd in metric.noise.items() if sd is not None]
        lines.append(f"noise in one case's difference: {', '.join(parts)}")
    return lines


def verdict_words(metric: MetricComparison) -> str:
    more = metric.more_cases_needed
    if more is not None and more < _HOPELESS_CASES:
        return f"needs {more:,} more"
    return _WORDS[metric.verdict][0]


def for_page(comparison: Comparison) -> dict[str, Any]:
    content: dict[str, Any] = comparison.to_json() | {"conclusion": conclusion(comparison)}
    for name, metric in comparison.metrics.items():
        content["metrics"][name].update(
            words=verdict_words(metric), remarks=remarks(comparison, metric)
        )
    return content


def print_comparison(comparison: Comparison, console: Console, *, brief: bool = False) -> None:
    say(console, f"{comparison.benchmark}: a is {comparison.a}, b is {comparison.b}\n", "bold")
    if comparison.metrics:
        _print_metrics(comparison, console)
    if comparison.agreement:
        _print_agreement(comparison, console)
    movers = [
        f"{name}: "
        + ", ".join(f"{m['case']} {m['difference']:+.3f}" for m in metric.moved_most[:3])
        for name, metric in comparison.metrics.items()
        if metric.moved_most
    ]
    noted = [
        f"{n}: {line}" for n, m in comparison.metrics.items() for line in remarks(comparison, m)
    ]
    sections = {
        "Moved most": [] if brief else movers,
        "Notes": [*noted, *comparison.notes],
        "Not compared": [f"{name}: {reason}" for name, reason in comparison.refused.items()],
    }
    for heading, lines in sections.items():
        if lines:
            say(console, f"\n{heading}", "bold")
        for line in lines:
            say(console, f"  {line}")
    if comparison.metrics or comparison.collapsed:
        say(console, f"\n{conclusion(comparison)}", "bold")


def _print_metrics(comparison: Comparison, console: Console) -> None:
    numeric = ("a", "b", "b - a", "95% interval", "cases")
    table = new_table("metric", *numeric, "b is", numeric=numeric)
    for name, metric in comparison.metrics.items():
        table.add_row(
            name if metric.higher_is_better else f"{name} ↓",
            number(metric.a),
            number(metric.b),
            f"{metric.difference:+.4f}",
            interval(metric.ci95),
            str(metric.cases),
            Text(verdict_words(metric), style=_WORDS[metric.verdict][1]),
        )
    console.print(table)
    tested = counted(len(comparison.metrics), "metric")
    say(console, "Values follow the corrected rules, with collapses at the worst score.", "dim")
    say(console, f"Verdicts allow for testing {tested}; intervals are for each alone.", "dim")


def _print_agreement(comparison: Comparison, console: Console) -> None:
    say(console, "\nTwo judges scored the same videos. Their agreement:", "bold")
    numeric = ("videos", "same", "kappa", "a", "b", "mean gap", "correlation")
    table = new_table("metric", *numeric, numeric=numeric)
    for name, found in comparison.agreement.items():
        figures = found.kappa, found.a, found.b, found.mean_absolute_difference, found.correlation
        table.add_row(name, str(found.cases), f"{found.same:.0%}", *map(number, figures))
    console.print(table)


def print_series(comparisons: Sequence[Comparison], console: Console) -> None:
    """A row for each metric and a column for each checkpoint, marked where it moved."""
    labels = [printable(label) for label in (comparisons[0].a, *(step.b for step in comparisons))]
    table = new_table("metric", *labels, numeric=tuple(labels))
    for name in dict.fromkeys(name for step in comparisons for name in step.metrics):
        steps = [step.metrics.get(name) for step in comparisons]
        table.add_row(name, number(steps[0].a if steps[0] else None), *map(_series_cell, steps))
    console.print(table)
    for step in comparisons:
        say(console, f"\n{conclusion(step)}")
        for name, reason in step.refused.items():
            say(console, f"  {name} is not compared: {reason}", "yellow")
        for name, metric in step.metrics.items():
            for line in remarks(step, metric):
                say(console, f"  {name}: {line}", "dim")


def _series_cell(metric: MetricComparison | None) -> Text:
    if metric is None:
        return Text("-")
    word, style = _WORDS[metric.verdict]
    return (
        Text(number(metric.b))
        if metric.verdict == "none"
        else Text(f"{word} {number(metric.b)}", style)
    )
