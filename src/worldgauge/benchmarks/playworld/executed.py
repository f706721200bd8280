"""The keys that a player really held, from its log: ours, a site's, or SANA-WM's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.playworld.scoring import number
from worldgauge.core.errors import InputFailure
from worldgauge.core.reading import failing_alone, read_object
from worldgauge.worlds.player.steps import BadStep, parse_key, parse_step

_SANA_CHUNK_SECONDS = 2.0


@dataclass(frozen=True)
class Executed:
    keys: tuple[str, ...]
    seconds: float
    start: float | None = None
    """In the video, where the log says."""


def read_executed(path: Path) -> list[Executed]:
    with failing_alone():
        log = read_object(path)
    try:
        if "executed_actions" in log:
            return [_executed(entry) for entry in log["executed_actions"] or ()]
        words = [word for word in log.get("actions") or () if word not in ("END", "STOP")]
        return [Executed(parse_step(word).keys, _SANA_CHUNK_SECONDS) for word in words]
    except (BadStep, TypeError, AttributeError, KeyError) as error:
        raise InputFailure(f"{path} has an action that cannot be read: {error}") from None


def _executed(entry: str | Mapping[str, Any]) -> Executed:
    if isinstance(entry, str):
        entry = {"raw": entry}
    ms = number(entry.get("actual_hold_ms"))
    if ms is None or ms < 0 or "keys" not in entry:
        step = parse_step(entry["raw"])
        return Executed(step.keys, step.total_ms / 1000)
    keys = tuple(map(parse_key, entry["keys"] or ()))
    return Executed(keys, ms / 1000, number(entry.get("video_start_seconds")))
