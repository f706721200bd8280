"""`summary.json`, from records alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from worldgauge.core.records import Record
from worldgauge.engine.benchmark import Benchmark, Dimension
from worldgauge.engine.metric import Metric
from worldgauge.engine.run import FORMAT, RunInfo
from worldgauge.stats.aggregation import aggregate, combine_groups, tally_groups
from worldgauge.stats.bootstrap import bootstrap_interval


def summarise(
    benchmark: Benchmark[Any], info: RunInfo, records: Sequence[Record]
) -> dict[str, Any]:
    by_metric: dict[str, list[Record]] = {}
    for record in records:
        by_metric.setdefault(record.metric, []).append(record)
    metrics = {
        metric.name: _metric_summary(metric, by_metric[metric.name], info)
        for metric in benchmark.metrics
        if metric.name in by_metric
    }
    values = {name: metric["value"] for name, metric in metrics.items()}
    dimensions = {name: _dimension(d) for name, d in benchmark.dimensions(values, info).items()}
    overall = dimensions.pop("overall", None)
    return {
        "format": FORMAT,
        "benchmark": info.benchmark,
        "model": info.model,
        "complete": not info.deferred and not any(m["failed"] for m in metrics.values()),
        "metrics": metrics,
        "dimensions": dimensions,
        "overall": overall,
    }


def _dimension(dimension: Dimension) -> dict[str, Any]:
    missing = list(dimension.missing)
    return {"value": dimension.value, "partial": bool(missing), "missing": missing}


def _metric_summary(metric: Metric[Any], records: list[Record], info: RunInfo) -> dict[str, Any]:
    aggregation = metric.aggregation_under(info.rules)
    tallies = list(tally_groups(aggregation, records).values())
    value = combine_groups(aggregation, tallies)
    interval = None if value is None else bootstrap_interval(aggregation, tallies)
    statuses = Counter(record.status for record in records)
    causes = Counter(record.cause for record in records if record.status == "failed")
    corrected = [record.as_corrected() for record in records]
    return {
        "value": value,
        "ci95": interval and list(interval),
        "corrected": aggregate(metric.aggregation_under("corrected"), corrected),
        "worst_case": aggregate(aggregation, at_worst(metric, records))
        if causes["model"]
        else value,
        "components": {name: aggregate(part, records) for name, part in metric.parts.items()},
        "scored": statuses["scored"],
        "failed": statuses["failed"],
        "skipped": statuses["skipped"],
        "not_applicable": statuses["not_applicable"],
        "causes": dict(causes),
        "flags": dict(Counter(flag for record in records for flag in record.flags)),
        "fidelity": info.metrics.get(metric.name, {}).get("fidelity", "stand_in"),
        "higher_is_better": metric.higher_is_better,
    }


def at_worst(
    metric: Metric[Any], records: Sequence[Record], peers: Sequence[Record] = ()
) -> list[Record]:
    """The records with each `model` failure at the worst score, so that collapse cannot pay.

    A metric with no worst score takes the worst among `records` and `peers`.
    """
    sign = 1 if metric.higher_is_better else -1
    scored = [record for record in (*records, *peers) if record.value is not None]
    worst = metric.worst or min(scored, key=lambda r: sign * (r.value or 0), default=None)
    if worst is None:
        return list(records)
    return [
        replace(
            record,
            status="scored",
            cause=None,
            value=worst.value,
            corrected=worst.value,
            components={**record.components, **worst.components},
        )
        if record.cause == "model"
        else record
        for record in records
    ]
