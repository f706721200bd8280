"""A run's results by kind of case, by action, and by turn."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from worldgauge.core.files import natural_key
from worldgauge.core.records import Record
from worldgauge.engine.benchmark import Benchmark
from worldgauge.engine.run import CaseInfo, Run
from worldgauge.stats.aggregation import combine_groups, tally_groups

Cells = dict[str, dict[str, tuple[float, int]]]
"""For each row and column, a value and how many it rests on."""

_MOST_COLUMNS = 24
_LONGEST_ACTION = 16


def breakdowns(benchmark: Benchmark[Any], run: Run) -> dict[str, Cells]:
    cases = {(case.id, case.repeat): case for case in run.cases}
    tables = {tag: _by_tag(benchmark, run, cases, tag) for tag in _tags(run)}
    by_turn: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    by_action: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for record in run.records:
        case = cases[record.case, record.repeat]
        turns = case.about.get("turns") or []
        for row, number, value in _turn_values(record, case):
            by_turn[row, str(number)].append(value)
            if 0 < number <= len(turns):
                turn = turns[number - 1]
                is_key = len(turn["action"]) <= _LONGEST_ACTION
                by_action[row, turn["action"] if is_key else turn.get("type", "other")].append(
                    value
                )
    tables = {"turn number": _means(by_turn), "action": _means(by_action), **tables}
    return {name: cells for name, cells in tables.items() if cells}


def _tags(run: Run) -> list[str]:
    values = defaultdict(set)
    for case in run.cases:
        for tag, value in case.tags.items():
            values[tag].add(value)
    return [tag for tag, seen in values.items() if 1 < len(seen) <= _MOST_COLUMNS]


def _by_tag(
    benchmark: Benchmark[Any], run: Run, cases: Mapping[tuple[str, int], CaseInfo], tag: str
) -> Cells:
    cells: Cells = {}
    for metric in benchmark.metrics:
        columns = defaultdict(list)
        for record in run.by_metric.get(metric.name, ()):
            columns[cases[record.case, record.repeat].tags.get(tag, "other")].append(record)
        aggregation = metric.aggregation_under(run.info.rules)
        for column in sorted(columns, key=natural_key):
            tallies = list(tally_groups(aggregation, columns[column]).values())
            if (value := combine_groups(aggregation, tallies)) is not None:
                cells.setdefault(metric.name, {})[column] = value, len(tallies)
    return cells


def _means(values: Mapping[tuple[str, str], list[float]]) -> Cells:
    cells: Cells = {row: {} for row, _ in values}
    for row, column in sorted(values, key=lambda cell: natural_key(cell[1])):
        cells[row][column] = fmean(values[row, column]), len(values[row, column])
    return cells


def turn_edges(case: CaseInfo, video: Mapping[str, Any]) -> list[float] | None:
    """When each turn begins in this video, and the last one ends, in seconds."""
    count = len(case.about.get("turns") or ())
    if not count or not video.get("fps") or len(case.videos) != 1:
        return None
    frames = case.about.get("turn_frames") or [
        video["frames"] * i / count for i in range(count + 1)
    ]
    return [min(frame, video["frames"]) / video["fps"] for frame in frames]


def _turn_values(record: Record, case: CaseInfo) -> Iterator[tuple[str, int, float]]:
    """A metric's own value for each turn, or else the mean of its curve within the turn."""
    for turn in record.view.get("turns") or record.details.get("turn_details") or ():
        value = turn.get("value", turn.get("score"))
        if value is not None and "turn" in turn:
            yield record.metric, turn["turn"], value
    curve = None if record.view.get("stops_early") else record.view.get("curve")
    edges = curve and turn_edges(case, next(iter(case.videos.values()), {}))
    if curve and edges:
        turns = defaultdict(list)
        for second, value in zip(curve["seconds"], curve["values"], strict=True):
            turns[min(bisect_right(edges, second), len(edges) - 1)].append(value)
        for number, values in turns.items():
            yield f"{record.metric}: {curve['label']}", number, fmean(values)
