"""Reading WBench's case files, `turns.json` and video folder."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from worldgauge.benchmarks.wbench.case import TURN_TYPES, Turn, WBenchCase
from worldgauge.benchmarks.wbench.turns import TurnSplit
from worldgauge.core.content import Content
from worldgauge.core.entries import Entry, Id, Keyword, Text
from worldgauge.core.errors import SetupError
from worldgauge.core.files import (
    check_name,
    inside,
    natural_key,
    read_json,
    validate,
    visible_entries,
)
from worldgauge.core.names import folded, warn_of_strays
from worldgauge.video.source import Video, find_videos

log = logging.getLogger("worldgauge")

_ANNOTATIONS = ("scene_adherence", "subject_adherence", "causal_fidelity")


class WBenchSettings(Entry):
    turn_rule: Annotated[str, Field(pattern="^(uniform|equal|model_[a-h])$")] = "uniform"
    """How videos that `turns.json` does not list are split into turns."""


class _Interaction(Entry):
    turn: int | None = None
    type: Keyword = ""
    action: Text = ""
    prompt: Text = ""
    action_key: Text = ""
    chunk_length: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 4.0


class _Scene(Entry):
    environment: Text = ""
    attribute: Text = ""
    name: Text = ""


class _Settings(Entry):
    perspective: Annotated[Keyword, Field(pattern="^(first_person|third_person|)$")] = ""
    initial_image: Text = ""
    subject_mask: Text = ""
    scene: _Scene = Field(default_factory=_Scene)


class _CaseEntry(Entry):
    id: Id
    interactions: Annotated[list[_Interaction], Field(min_length=1)]
    settings: _Settings = Field(default_factory=_Settings)
    environment_prompt: Text = ""
    character_prompt: Text = ""
    perspective_prompt: Text = ""
    scene_adherence: dict[str, Any] = Field(default_factory=dict)
    subject_adherence: dict[str, Any] = Field(default_factory=dict)
    causal_fidelity: dict[str, Any] = Field(default_factory=dict)


class _CaseTurns(Entry):
    turn_frames: list[int]


class TurnsFile(Entry):
    fps: float | None = None
    cases: dict[str, _CaseTurns]


def read_cases(data: Path) -> list[WBenchCase]:
    """Every case, without videos. `data` is the `data` folder, or the download that holds it."""
    root = data / "data" if (data / "data" / "cases").is_dir() else data
    if not (root / "cases").is_dir():
        raise SetupError(f"{data} has no cases/ folder. Point --data at WBench's data folder.")
    sources: dict[str, Path] = {}
    cases = []
    for path in visible_entries(root / "cases"):
        for case in read_case_file(path, root) if path.suffix.lower() == ".json" else ():
            if case.id in sources:
                raise SetupError(
                    f"{sources[case.id]} and {path} both hold case {case.id}. Keep one."
                )
            sources[case.id] = path
            cases.append(case)
    if not cases:
        raise SetupError(f"{root / 'cases'} holds no case files. Point --data at WBench's data.")
    return sorted(cases, key=lambda case: natural_key(case.id))


def read_case_file(path: Path, root: Path) -> list[WBenchCase]:
    content = read_json(path)
    entries = content if isinstance(content, list) else [content]
    return [_case(validate(_CaseEntry, entry, path), path, root) for entry in entries]


def _case(entry: _CaseEntry, path: Path, root: Path) -> WBenchCase:
    name, settings = check_name(entry.id, path), entry.settings
    listed = (
        Turn(i.turn or number, i.type, i.action, i.prompt, i.chunk_length, i.action_key)
        for number, i in enumerate(entry.interactions, start=1)
    )
    turns = tuple(sorted(listed, key=lambda turn: turn.number))
    for kind in sorted({turn.type for turn in turns} - {"", *TURN_TYPES}):
        log.warning("%s has a turn of type %r, which is none of %s.", path, kind, TURN_TYPES)

    def picture(stated: str, usual: str) -> Content | None:
        if stated:
            return Content(inside(root, stated, path))
        return Content(root / usual) if (root / usual).is_file() else None

    image = picture(settings.initial_image, f"images/case_{name}.jpg")
    mask = picture(settings.subject_mask, f"masks/case_{name}_mask.png")
    case = WBenchCase(
        id=name,
        entry_id=name,
        definition=entry.model_dump(mode="json"),
        files=tuple(file for file in (image, mask) if file),
        turns=turns,
        split=TurnSplit(len(turns)),
        perspective=settings.perspective or None,
        image=image,
        mask=mask,
        environment_prompt=entry.environment_prompt,
        character_prompt=entry.character_prompt,
        perspective_prompt=entry.perspective_prompt,
        scene={key: text for key, text in settings.scene.model_dump().items() if text},
        annotations={key: getattr(entry, key) for key in _ANNOTATIONS if getattr(entry, key)},
    )
    tags = {
        "perspective": case.perspective or "first_person",
        "interaction": "+".join(sorted({turn.type or "other" for turn in turns})),
        "scene": settings.scene.environment or "unknown",
        "length": f"{len(turns)}-turn",
    }
    about = {
        "prompt": " ".join(filter(None, (entry.environment_prompt, entry.character_prompt))),
        "turns": [{"type": turn.type, "action": turn.action} for turn in turns],
        "navi": case.is_navi,
    }
    return replace(case, tags=tags, about=about)


def video_name(case_id: str) -> str:
    return f"case_{case_id}_combined"


def with_videos(cases: list[WBenchCase], folder: Path, turn_rule: str) -> list[WBenchCase]:
    """`folder` is a model's `videos` folder, or the work folder that holds it."""
    folder = folder / "videos" if (folder / "videos").is_dir() else folder
    videos = find_videos(folder)
    caseless = {folded(name): video for name, video in videos.items()}
    names = {case.id: video_name(case.id) for case in cases}
    found = {i: videos.get(name) or caseless.get(folded(name)) for i, name in names.items()}
    if not any(found.values()):
        holds = f"only others, such as {next(iter(videos))}" if videos else "no videos"
        raise SetupError(
            f"{folder} holds {holds}. WBench's are named case_<id>_combined.mp4, such as "
            f"{names[cases[0].id]}.mp4: check --videos, or rename the files."
        )
    matched = set(found.values())
    warn_of_strays([video.path.name for video in videos.values() if video not in matched], "videos")
    provided = _read_turns(folder, cases)
    return [
        with_split(
            replace(c, videos={"video": found[c.id] or Video(folder / f"{names[c.id]}.mp4")}),
            provided.get(c.id) or TurnSplit.by_rule(turn_rule, [turn.seconds for turn in c.turns]),
        )
        for c in cases
    ]


def with_split(case: WBenchCase, split: TurnSplit) -> WBenchCase:
    about = {**case.about, "turn_split": split.rule, "turn_frames": list(split.bounds) or None}
    return replace(case, split=split, about=about)


def _read_turns(folder: Path, cases: list[WBenchCase]) -> Mapping[str, TurnSplit]:
    places = (folder / "turns.json", folder.absolute().parent / "turns.json")
    path = next((place for place in places if place.is_file()), None)
    if path is None:
        return {}
    listed = validate(TurnsFile, read_json(path), path).cases
    warn_of_strays(sorted(listed.keys() - {case.id for case in cases}), f"entries of {path}")
    return {
        c.id: TurnSplit(len(c.turns), "provided", check_bounds(listed[c.id].turn_frames, c, path))
        for c in cases
        if c.id in listed
    }


def check_bounds(bounds: list[int], case: WBenchCase, source: Path | str) -> tuple[int, ...]:
    count = len(case.turns)
    if len(bounds) != count + 1 or bounds[0] != 0 or any(a >= b for a, b in pairwise(bounds)):
        raise SetupError(
            f"{source} gives case {case.id} the turn_frames {bounds}. "
            f"Its {count} turns need {count + 1} rising frame numbers, from 0."
        )
    return tuple(bounds)
