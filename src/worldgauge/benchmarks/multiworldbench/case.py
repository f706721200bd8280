"""A MultiWorldBench case, of any suite."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from worldgauge.benchmarks.multiworldbench.suites import Suite
from worldgauge.core.content import Content
from worldgauge.engine.metric import Case
from worldgauge.perception.anchored.camera import Framing

if TYPE_CHECKING:
    from worldgauge.benchmarks.multiworldbench.recording import Recording


@dataclass(frozen=True, kw_only=True)
class MultiWorldCase(Case):
    """Its `videos` are `alpha` and `bravo`, with `alpha_gt` and `bravo_gt` where needed."""

    suite: Suite
    entry: Any
    """The suite's class in `entries`, or None if the case has a `defect`."""

    recording: "Recording"
    defect: str | None = None
    """What is wrong with its entry. It fails this case alone."""

    framings: Mapping[str, Framing] = field(default_factory=dict)
    """For each of `videos`."""

    block_pictures: Mapping[str, Content] = field(default_factory=dict)
    """In a race, each player's block."""
