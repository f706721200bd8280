"""Each suite's question, with its pictures cut from the players' videos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.multiworldbench.case import MultiWorldCase
from worldgauge.benchmarks.multiworldbench.judged.answers import Motion, SameBuilding, output_of
from worldgauge.benchmarks.multiworldbench.suites import PERSISTENCE_PANELS, PLAYERS
from worldgauge.core.errors import InputFailure
from worldgauge.core.signals import Context, gather
from worldgauge.judges.ask import Captioned, Evidence
from worldgauge.judges.config import Judging
from worldgauge.judges.prompts import Prompts
from worldgauge.perception.anchored.camera import Framing
from worldgauge.video.evidence import JpegFrames, Pictures
from worldgauge.video.images import resize, to_jpeg
from worldgauge.video.sampling import At
from worldgauge.video.sheets import LabelledPanels
from worldgauge.video.signals import Collect, Consumer, FrameSignal
from worldgauge.video.source import VideoInfo

PROMPTS = Prompts("multiworldbench", Path(__file__).parent / "prompts")

_LONG_SIDE = 728
"""A 16:9 picture then has about as many pixels as the reference lets its judge see."""

_ABOVE_THE_BARS = (8 / 720, 576 / 720)
_CROSS_VIEW_SIZE = (896, 398)
_QUALITY = 92
_TOKENS = 512


@dataclass(frozen=True)
class AboveTheBars(FrameSignal[Pictures]):
    """The same band of the game's picture from every model, whatever each has cropped."""

    framing: Framing

    def open(self, context: Context, info: VideoInfo, indices: Sequence[int]) -> Consumer[Pictures]:
        self.framing.check(self.video.path, info.size)
        rows = self.framing.rows(info.size, *_ABOVE_THE_BARS)
        times = tuple(index / info.fps for index in indices)
        return Collect(
            lambda frame: to_jpeg(resize(frame[rows], _CROSS_VIEW_SIZE, "bicubic"), _QUALITY),
            lambda images: Pictures(tuple(images), tuple(indices), times),
        )


async def directions(case: MultiWorldCase, judge: Judging) -> dict[str, object]:
    """Which way each player saw the other go, by the viewer's letter."""
    text = judge.prompt(PROMPTS, "cross_view")

    async def direction(role: str) -> str:
        frames = AboveTheBars(case.videos[role], At(case.suite.checkpoints), case.framings[role])
        parts: list[Evidence] = [text, Captioned(frames, ("Earlier:", "Later:"))]
        return (await judge.ask(f"{role}'s view", parts, Motion, max_tokens=_TOKENS)).direction

    return dict(zip(PLAYERS.values(), await gather(map(direction, PLAYERS)), strict=True))


async def checkpoint_outputs(case: MultiWorldCase, judge: Judging) -> list[dict[str, Any]]:
    """A shared-world case's answer at each of its checkpoints."""
    question, answer = _QUESTIONS[case.suite.name], output_of(case.suite.name, case.entry)
    answers = await gather(
        judge.ask(f"frame {frame}", question(case, judge, frame), answer, max_tokens=_TOKENS)
        for frame in case.suite.checkpoints
    )
    return [each.model_dump() for each in answers]


async def identity_output(case: MultiWorldCase, judge: Judging) -> dict[str, Any]:
    (first, seen), (second, found) = case.entry.moments
    parts: list[Evidence] = [
        judge.prompt(PROMPTS, "identity"),
        _still(case, f"{first}_gt", seen, "Reference, first sight:"),
        _still(case, f"{second}_gt", found, "Reference, return:"),
        _still(case, first, seen, "Under review, first sight:"),
        _still(case, second, found, "Under review, return:"),
    ]
    return (await judge.ask("identity", parts, SameBuilding, max_tokens=100)).model_dump()


def _still(case: MultiWorldCase, video: str, frame: int, caption: str) -> Captioned:
    return Captioned(JpegFrames(case.videos[video], At((frame,)), _LONG_SIDE, _QUALITY), (caption,))


def _both_views(case: MultiWorldCase, frame: int) -> list[Captioned]:
    return [
        _still(case, role, index, f"{letter}'s view {when}:")
        for index, when in ((0, "at the start"), (frame, "later"))
        for role, letter in PLAYERS.items()
    ]


def _block(stated: Mapping[str, Any], key: str, otherwise: str) -> str:
    name = str(stated.get(key) or "").removeprefix("minecraft:").replace("_", " ")
    return "nothing" if name == "air" else name or otherwise


def _synchronization(case: MultiWorldCase, judge: Judging, frame: int) -> list[Evidence]:
    entry = case.entry
    places = entry.operation == "place"
    actors = " and ".join(f"player {PLAYERS[role]}" for role in entry.active_roles)
    text = judge.prompt(
        PROMPTS,
        "synchronization",
        actors=actors or "the players",
        operation=entry.operation,
        count="not stated" if entry.expected_change_count is None else entry.expected_change_count,
        material=_block(entry.expected_after, "marked_targets", "a block" if places else "nothing"),
        marker=_block(entry.reference_marker, "center_material", "not stated"),
        material_question=judge.prompt(PROMPTS, "synchronization_material") + "\n"
        if places
        else "",
    )
    return [text, *_both_views(case, frame)]


def _persistence(case: MultiWorldCase, judge: Judging, frame: int) -> list[Evidence]:
    entry = case.entry
    before, after = ("nothing", "a block") if entry.operation == "place" else ("a block", "nothing")
    text = judge.prompt(
        PROMPTS,
        "persistence",
        operation=entry.operation,
        before=_block(entry.expected_before, "target_cell", before),
        after=_block(entry.expected_after, "target_cell", after),
    )
    panels = [
        LabelledPanels(
            case.videos[role], At(frames), (f"{PLAYERS[role]}, earlier", f"{PLAYERS[role]}, later")
        )
        for role, frames in PERSISTENCE_PANELS.items()
    ]
    return [text, *panels]


def _building(case: MultiWorldCase, judge: Judging, frame: int) -> list[Evidence]:
    return [
        judge.prompt(PROMPTS, "building"),
        _still(case, "alpha", 0, "A's view at the start:"),
        _still(case, "alpha_gt", frame, "The reference:"),
        _still(case, "alpha", frame, "A's later view:"),
        _still(case, "bravo", frame, "B's later view:"),
    ]


def _race(case: MultiWorldCase, judge: Judging, frame: int) -> list[Evidence]:
    parts: list[Evidence] = [judge.prompt(PROMPTS, "race"), *_both_views(case, frame)]
    for role, letter in PLAYERS.items():
        if role not in case.block_pictures:
            raise InputFailure(f"the case has no block_reference_images.{role} for the judge")
        parts += [f"candidate_{letter.lower()}:", case.block_pictures[role]]
    return parts


_QUESTIONS = {
    "synchronization": _synchronization,
    "persistence": _persistence,
    "building": _building,
    "race": _race,
}
