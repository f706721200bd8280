"""WBench's submission: a folder with `videos/`, `meta.json` and `turns.json`, and its checks."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.dataset import TurnsFile, check_bounds, video_name
from worldgauge.core.entries import Entry, Text
from worldgauge.core.errors import SetupError, Unscored
from worldgauge.core.files import check_name, read_json, validate, visible_entries
from worldgauge.video.source import VideoInfo

Filled = Annotated[Text, Field(min_length=1, max_length=200)]


class Meta(Entry):
    model_name: Filled
    type: Literal["text", "camera", "action"]
    display_name: Filled
    org: Filled
    contact: Filled
    sampled_by: Text | None = None
    num_videos: int | None = None
    split: Literal["full", "navi"] | None = None

    @property
    def due_split(self) -> str:
        """A model that takes no text cannot play the cases without navigation."""
        return "full" if self.type == "text" else "navi"

    def due_cases(self, dataset: Sequence[WBenchCase]) -> list[WBenchCase]:
        return [case for case in dataset if self.due_split == "full" or case.is_navi]


def read_meta(folder: Path) -> Meta:
    meta = validate(Meta, read_json(folder / "meta.json"), "meta.json")
    check_name(meta.model_name, "meta.json")
    return meta


def video_file(folder: Path, case_id: str) -> Path:
    return folder / "videos" / f"{video_name(case_id)}.mp4"


def layout_problems(folder: Path, name: str, meta: Meta, cases: Sequence[WBenchCase]) -> list[str]:
    """All that can be told without decoding. `name` is the bundle folder's, as it was sent."""
    problems = []
    if meta.model_name != name:
        problems.append(f"meta.json names the model {meta.model_name}, but the folder is {name}")
    if meta.split not in (None, meta.due_split):
        problems.append(f"a {meta.type} model takes the split {meta.due_split}, not {meta.split}")
    if meta.num_videos not in (None, len(cases)):
        problems.append(f"num_videos is {meta.num_videos}, but {len(cases)} videos are due")
    due = [video_file(folder, case.id).name for case in cases]
    held = (
        [p.name for p in visible_entries(folder / "videos")] if (folder / "videos").is_dir() else []
    )
    problems += [f"videos/{file} is missing" for file in due if file not in held]
    problems += [f"videos/{file} is no case of this split" for file in held if file not in due]
    return problems


def video_problems(
    folder: Path, cases: Sequence[WBenchCase], videos: Mapping[str, VideoInfo | Unscored]
) -> list[str]:
    """`videos` holds, for each case's id, what decoding its video gave."""
    problems = [str(found) for found in videos.values() if isinstance(found, Unscored)]
    if not (folder / "turns.json").is_file():
        return problems
    turns = validate(TurnsFile, read_json(folder / "turns.json"), "turns.json")
    for case in cases:
        info, listed = videos[case.id], turns.cases.get(case.id)
        if listed is None:
            problems.append(f"turns.json lacks case {case.id}")
            continue
        try:
            last = check_bounds(listed.turn_frames, case, "turns.json")[-1]
        except SetupError as error:
            problems.append(str(error))
            continue
        if isinstance(info, VideoInfo) and last > info.frame_count:
            problems.append(
                f"turns.json ends case {case.id} at {last}, past its {info.frame_count} frames"
            )
        if isinstance(info, VideoInfo) and not math.isclose(turns.fps or 0, info.fps, rel_tol=1e-3):
            problems.append(
                f"turns.json gives fps {turns.fps}, but case {case.id} has {info.fps:g}"
            )
    return problems
