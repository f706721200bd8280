"""What the dataset holds beside a case's config: keys, true positions, the map and the videos."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, RootModel, StrictBool

from worldgauge.benchmarks.multiworldbench.entries import Finite, Scene
from worldgauge.benchmarks.multiworldbench.navigation.actions import Actions
from worldgauge.benchmarks.multiworldbench.suites import PLAYERS
from worldgauge.core.entries import Entry
from worldgauge.core.errors import InputFailure
from worldgauge.core.files import read_json, read_jsonl, validate
from worldgauge.core.names import entries_by_name
from worldgauge.core.reading import failing_alone
from worldgauge.perception.anchored.blockmap import BlockMap, Commands
from worldgauge.perception.anchored.camera import Stance
from worldgauge.video.source import VIDEO_SUFFIXES, Video, is_video

MAP_FILE = "map_initialization.json"
STATE_FILE = "GT_state.jsonl"
SPEC_FILE = "case_spec.json"


def video_in(folder: Path, stem: str) -> Video:
    """In any container or as a folder of frames. One that is missing is named as an mp4."""
    usual = folder / f"{stem}.mp4"
    if usual.is_file():
        return Video(usual)
    entries = entries_by_name(folder)
    named = (entries.get(stem + suffix) for suffix in (".mp4", *sorted(VIDEO_SUFFIXES), ""))
    return Video(next((path for path in named if path and is_video(path)), usual))


class _Action(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)

    forward: StrictBool = False
    back: StrictBool = False
    left: StrictBool = False
    right: StrictBool = False
    camera: tuple[Finite, Finite] = (0.0, 0.0)


class _Row(BaseModel):
    model_config = ConfigDict(defer_build=True)

    time: Finite | None = Field(default=None, alias="epochTime")
    action: _Action


class _Stance(Entry):
    position: tuple[Finite, Finite, Finite]
    yaw_deg: Finite
    pitch_deg: Finite


class _State(Entry):
    A: _Stance
    B: _Stance


class _Spec(Entry):
    scene: Scene = Field(default_factory=Scene)


class _Command(Entry):
    command: str


class _Map(Entry):
    commands: list[_Command]


_Rows = RootModel[list[_Row]]


@dataclass(frozen=True)
class Recording:
    """`native/ID/`. Its files are read when first needed, and a bad one raises `InputFailure`."""

    folder: Path
    suite_folder: Path
    """Where the suite's cases file is, and the map that its cases share."""

    def video(self, role: str) -> Video:
        return video_in(self.folder, f"{role}_gt")

    def actions_file(self, role: str) -> Path:
        return self.folder / f"{role}_actions.json"

    @property
    def map_file(self) -> Path:
        own = self.folder / MAP_FILE
        return own if own.is_file() else self.suite_folder / MAP_FILE

    @property
    def scene_files(self) -> tuple[Path, ...]:
        return self.map_file, self.folder / STATE_FILE, self.folder / SPEC_FILE

    def rows(self, role: str) -> list[dict[str, Any]]:
        """Each frame's `action`."""
        path = self.actions_file(role)
        with failing_alone():
            rows = validate(_Rows, read_json(path), path).root
        times = [row.time for row in rows if row.time is not None]
        if not rows or any(later < earlier for earlier, later in pairwise(times)):
            raise InputFailure(f"{path} must have a row for each frame, in the order of epochTime")
        return [row.action.model_dump() for row in rows]

    @cached_property
    def actions(self) -> Mapping[str, Actions]:
        return {role: Actions.of(self.rows(role)) for role in PLAYERS}

    @cached_property
    def _states(self) -> list[Any]:
        with failing_alone():
            return read_jsonl(self.folder / STATE_FILE)

    def stance(self, role: str, frame: int = 0) -> Stance:
        path = self.folder / STATE_FILE
        if frame >= len(self._states):
            raise InputFailure(f"{path} has no line for frame {frame}")
        with failing_alone():
            state = getattr(validate(_State, self._states[frame], path), PLAYERS[role])
        return Stance(state.position, state.yaw_deg, state.pitch_deg)

    def is_surveyed(self, last_frame: int = 0) -> bool:
        """Whether there is a map, and the players' places on it up to a frame."""
        has_files = self.map_file.is_file() and (self.folder / STATE_FILE).is_file()
        return has_files and last_frame < len(self._states)

    def block_map(self, scene: Scene) -> BlockMap:
        """Centred as `case_spec.json` says, or else the case's own `scene`, or else on A."""
        path = self.folder / SPEC_FILE
        with failing_alone():
            spec = validate(_Spec, read_json(path) if path.is_file() else {}, path)
        stated = (x for x in (spec.scene.center_x, scene.center_x) if x is not None)
        centre = next(stated, round(self.stance("alpha").position[0]))
        return BlockMap(_read_map(self.map_file, _stamp(self.map_file)), centre)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None


@lru_cache(maxsize=4)
def _read_map(path: Path, stamp: object) -> Commands:
    with failing_alone():
        lines = tuple(entry.command for entry in validate(_Map, read_json(path), path).commands)
    try:
        return Commands.of(lines)
    except (ValueError, OverflowError) as error:
        raise InputFailure(f"{path} cannot be used: {error}") from None
