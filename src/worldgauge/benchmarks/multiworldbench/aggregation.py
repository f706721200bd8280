"""MultiWorldBench's own ways of joining records."""

from collections.abc import Sequence
from dataclasses import dataclass

from worldgauge.core.arrays import Floats
from worldgauge.core.records import Record
from worldgauge.stats.aggregation import Mean, MeanOfMeans, ratio

OPERATIONS = ("place", "destroy")
BY_OPERATION = MeanOfMeans(tuple(Mean(operation) for operation in OPERATIONS))


class _Share:
    def combine(self, totals: Floats) -> Floats:
        return ratio(totals[..., 0], totals[..., 1])


@dataclass(frozen=True)
class WorseOfPair(_Share):
    """The mean over groups of the worse of their two cases. A group needs both."""

    def tally(self, records: Sequence[Record]) -> Sequence[float]:
        values = [record.value for record in records if record.value is not None]
        return (min(values), 1) if len(values) == 2 else (0, 0)


@dataclass(frozen=True)
class WithModelFailures(_Share):
    """The mean in which a video that defeats the metric counts as 0."""

    def tally(self, records: Sequence[Record]) -> Sequence[float]:
        counted = [r for r in records if r.status == "scored" or r.cause == "model"]
        return sum(record.value or 0.0 for record in counted), len(counted)


@dataclass(frozen=True)
class Coverage(_Share):
    """The share of the suite's cases that got a score."""

    def tally(self, records: Sequence[Record]) -> Sequence[float]:
        statuses = [record.status for record in records if record.status != "not_applicable"]
        return statuses.count("scored"), len(statuses)
