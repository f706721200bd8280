"""The `story_alignment` metrics that hold each shot against its prompt."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ValidationInfo, field_validator

from worldgauge.benchmarks.msvbench.asking import (
    ZeroToFive,
    as_text,
    ask,
    clip_of,
    list_of,
    plain,
    require_one_of,
)
from worldgauge.benchmarks.msvbench.shots import Shot
from worldgauge.benchmarks.msvbench.story import Story
from worldgauge.benchmarks.msvbench.visual import each_shot
from worldgauge.core.errors import NotApplicable
from worldgauge.core.signals import both, gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import Context, JsonAnswer, TextAnswer
from worldgauge.judges.schemas import Schema, keyed
from worldgauge.perception.appearance import cosines
from worldgauge.perception.clips import Caption, PromptMatches, TextEmbeddings
from worldgauge.video.evidence import JpegFrames
from worldgauge.video.sampling import AtLeastRate, Sampling, spread
from worldgauge.video.source import VideoInfo

VQA_FRAMES = AtLeastRate(2)
CAPTION_FRAMES = AtLeastRate(0.5)
BLEU_FRAMES = 5
_CAPTION_TOKENS = 160


async def vqa_scores(story: Story, setup: Setup) -> Score:
    prompts, backbone = story.prompt_lines(), setup.backbone("vqa")

    async def match(shot: Shot) -> float:
        matches = await PromptMatches(*shot.frames(VQA_FRAMES), backbone, prompts[shot.index])
        return float(matches.values.mean())

    return await each_shot(story, setup, match)


class Entities(JsonAnswer):
    full_presence: list[str]
    any_presence: list[str]

    @classmethod
    def narrow(cls, context: Context) -> Mapping[str, Schema]:
        return {"full_presence": list_of(str, 1, 3), "any_presence": list_of(str, 0, 2)}


class Presence(BaseModel):
    present: bool
    presence_score: ZeroToFive


class Presences(JsonAnswer):
    format_version = 2

    detections: dict[str, Presence]

    @field_validator("detections")
    @classmethod
    def _as_asked(cls, given: dict[str, Presence], info: ValidationInfo) -> dict[str, Presence]:
        require_one_of((info.context or {}).get("names", ()), given)
        return given

    @classmethod
    def narrow(cls, context: Context) -> Mapping[str, Schema]:
        return {"detections": keyed(context["names"], Presence)}


def presence_score(entities: Entities, seen: Presences) -> float:
    """What need only appear once counts in full if it does, even if it is in both lists."""
    shown = {plain(name): p.presence_score for name, p in seen.detections.items() if p.present}
    scores = {plain(name): shown.get(plain(name), 0) / 5 for name in entities.full_presence}
    scores |= {plain(name): float(plain(name) in shown) for name in entities.any_presence}
    return sum(scores.values()) / len(scores)


async def detection_scores(story: Story, setup: Setup) -> Score:
    prompts = story.prompt_lines()
    characters = as_text((story.script or {}).get("characters", []))
    setup.judge()

    async def detect(shot: Shot) -> float:
        listing = ask(setup, "entities", Entities, prompt=prompts[shot.index], cast=characters)
        entities, _ = await both(listing, clip_of(shot))
        names = list(dict.fromkeys([*entities.full_presence, *entities.any_presence]))
        if not names:
            raise NotApplicable("the prompt names nothing to look for")
        seen = await ask(
            setup,
            "presence",
            Presences,
            shown=[clip_of(shot)],
            context={"names": names},
            names=as_text(names),
        )
        return presence_score(entities, seen)

    return await each_shot(story, setup, detect, "no prompt names anything to look for")


async def _caption(shot: Shot, sampling: Sampling, setup: Setup, prompt: str) -> str:
    if not setup.judge_stands_in("captions"):
        return await Caption(*shot.frames(sampling), setup.backbone("captions"))
    frames = JpegFrames(*shot.frames(sampling), long_side=768)
    return (await ask(setup, prompt, TextAnswer, shown=[frames], max_tokens=_CAPTION_TOKENS)).text


async def story_video_consistency(story: Story, setup: Setup) -> Score:
    prompts, backbone = story.prompt_lines(), setup.backbone("text")

    async def similarity(shot: Shot) -> float:
        caption = await _caption(shot, CAPTION_FRAMES, setup, "caption_shot")
        wanted, seen = await TextEmbeddings((prompts[shot.index], caption), backbone)
        return float(cosines(wanted, seen))

    return await each_shot(story, setup, similarity)


@dataclass(frozen=True)
class OneOfSpread(Sampling):
    number: int
    count: int

    def indices(self, info: VideoInfo) -> Sequence[int]:
        return [spread(0, info.frame_count - 1, self.count)[self.number]]


def bleu_1(prompt: str, caption: str) -> float:
    """Shared words, with case and punctuation kept, less a penalty for a short caption."""
    wanted, said = prompt.split(), caption.split()
    if not said:
        return 0.0
    precision = (Counter(said) & Counter(wanted)).total() / len(said)
    return precision * math.exp(min(0.0, 1 - len(wanted) / len(said)))


async def blip_bleu_score(story: Story, setup: Setup) -> Score:
    prompts = story.prompt_lines()

    async def best(shot: Shot) -> float:
        frames = (OneOfSpread(number, BLEU_FRAMES) for number in range(BLEU_FRAMES))
        captions = await gather(_caption(shot, frame, setup, "caption_frame") for frame in frames)
        return max(bleu_1(prompts[shot.index], caption) for caption in captions)

    return await each_shot(story, setup, best)
