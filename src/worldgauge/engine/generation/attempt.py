"""One try at one task. It touches only that task's files, so any number can run at once."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from worldgauge.core.files import to_json
from worldgauge.core.unexpected import as_outcome
from worldgauge.engine.generation.folder import OutputFolder, Receipt, stamp_of
from worldgauge.engine.generation.interface import Task, Work
from worldgauge.judges.config import Judging
from worldgauge.video.source import VIDEO_SUFFIXES
from worldgauge.worlds.protocols import KEPT_SUFFIX
from worldgauge.worlds.secrets import redacted
from worldgauge.worlds.world import World


def attempt(
    task: Task, key: str, folder: OutputFolder, world: World, agent: Judging | None
) -> Receipt:
    """Run the task and publish its files. Only a `SetupError` or an interruption gets out."""
    place = folder.place_of(task.id)
    staged, scratch, kept = place / "staged", place / "scratch", place / "world"
    for fresh in (staged, scratch):
        shutil.rmtree(fresh, ignore_errors=True)
        fresh.mkdir(parents=True)
    notes: Mapping[str, Any] = {}
    error: str | None = "stopped before it was finished"
    try:
        notes = json.loads(
            to_json(task.run(Work(world.within(kept), staged, scratch, agent)) or {})
        )
        error = None
    except SystemExit as stop:
        error = f"the world called exit({stop.code!r})"
    except Exception as problem:
        # A SetupError is raised again by the second line, and its receipt keeps the first.
        error = redacted(str(problem))
        error = redacted(str(as_outcome(problem))) or type(problem).__name__
    finally:
        receipt = Receipt(task.id, key, _results(staged, with_videos=error is None), notes, error)
        folder.publish(receipt, staged)
        for spent in (staged, scratch):
            shutil.rmtree(spent, ignore_errors=True)
    if error is None:
        _tidy(kept)
    return receipt


def _results(staged: Path, *, with_videos: bool) -> dict[str, dict[str, Any]]:
    found = {}
    for path in sorted(staged.rglob("*")):
        name = path.relative_to(staged)
        hidden = any(part.startswith(".") for part in name.parts)
        if path.is_file() and not hidden and (with_videos or path.suffix not in VIDEO_SUFFIXES):
            found[name.as_posix()] = stamp_of(path)
    return found


def _tidy(kept: Path) -> None:
    for entry in kept.glob("*"):
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry, ignore_errors=True)
        elif not entry.name.endswith(KEPT_SUFFIX):
            entry.unlink()
