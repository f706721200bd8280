"""Whether the background, the clothes and the characters' sizes carry over between shots."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from worldgauge.benchmarks.msvbench import results
from worldgauge.benchmarks.msvbench.asking import (
    ZeroToFive,
    as_text,
    ask,
    clip_of,
    plain,
    require_one_of,
)
from worldgauge.benchmarks.msvbench.identity import shared_cast
from worldgauge.benchmarks.msvbench.shots import Middle, Shot, measure_each, pair_name, shots_of
from worldgauge.benchmarks.msvbench.story import Character, Clip, Story
from worldgauge.core.errors import ModelFailure, NotApplicable
from worldgauge.core.signals import gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import Context, JsonAnswer, LinesAnswer
from worldgauge.judges.schemas import Schema, keyed
from worldgauge.perception.figures import Backdrop, PictureDistance
from worldgauge.perception.story_protocols import Query
from worldgauge.video.evidence import JpegFrames
from worldgauge.video.sampling import At

_ANYONE = ("person", "animal")
_LARGEST_FIGURE = 0.8

Ratio = Annotated[float, Field(gt=0)] | None


async def background_consistency(story: Story, setup: Setup) -> Score:
    clips = story.clips if len(story.clips or ()) == story.shot_count else None
    detector, eraser, perceptual = map(setup.backbone, ("detector", "eraser", "perceptual"))

    def backdrop(shot: Shot) -> Backdrop:
        cast = clips[shot.index].cast if clips else ()
        phrases = sorted({*_ANYONE, *(who.short for who in cast)})
        queries = tuple(Query(phrase, _LARGEST_FIGURE) for phrase in phrases)
        return Backdrop(*shot.frames(Middle()), detector, queries, eraser)

    async def compare(first: Shot, second: Shot) -> dict[str, Any]:
        same_place = not clips or clips[first.index].place == clips[second.index].place
        if setup.corrected and not same_place:
            raise NotApplicable("the script moves to another place")
        distance = await PictureDistance(backdrop(first), backdrop(second), perceptual)
        return {"distance": distance, "same_place": same_place}

    pairs = pairwise(await shots_of(story, setup))
    measured = await measure_each({pair_name(a.stem, b.stem): compare(a, b) for a, b in pairs})
    measured.require_some("no two neighbouring shots are set in one place")
    return results.background({"video_pairs": measured.values, **measured.notes()})


def reunions(clips: Sequence[Clip], least: int) -> Iterator[tuple[int, int, list[Character]]]:
    """Each shot with the nearest later one that shares so many of its characters."""
    for first, clip in enumerate(clips):
        for second in range(first + 1, len(clips)):
            if len(shared := shared_cast(clip, clips[second])) >= least:
                yield first, second, shared
                break


class Outfit(LinesAnswer):
    final_score: ZeroToFive


async def clothes_color_consistency(story: Story, setup: Setup) -> Score:
    if not (pairs := list(reunions(story.scripted(), 1))):
        raise NotApplicable("no character is in two shots")
    setup.judge()
    shots = await shots_of(story, setup)

    async def compare(first: Shot, second: Shot, cast: list[Character]) -> dict[str, Any]:
        shown = [JpegFrames(*shot.frames(At((0,))), long_side=1280) for shot in (first, second)]
        answers = await gather(
            ask(setup, "clothes", Outfit, shown=shown, who=w.short) for w in cast
        )
        return {w.name: {"final_score": a.final_score} for w, a in zip(cast, answers, strict=True)}

    measured = await measure_each(
        {
            pair_name(shots[a].stem, shots[b].stem): compare(shots[a], shots[b], c)
            for a, b, c in pairs
        }
    )
    return results.clothes({"video_pairs": measured.values, **measured.notes()})


class Sizes(JsonAnswer):
    format_version = 2

    ratios: dict[str, Ratio]

    @field_validator("ratios")
    @classmethod
    def _as_asked(cls, given: dict[str, Ratio], info: ValidationInfo) -> dict[str, Ratio]:
        pairs = (info.context or {}).get("pairs", ())
        require_one_of([*pairs, *(" to ".join(pair.split(" to ")[::-1]) for pair in pairs)], given)
        return given

    @classmethod
    def narrow(cls, context: Context) -> Mapping[str, Schema]:
        return {"ratios": keyed(context["pairs"], Ratio)}

    def ratio(self, first: str, second: str) -> float | None:
        """Whichever way round the judge wrote the pair."""
        given = {plain(pair): ratio for pair, ratio in self.ratios.items()}
        inverse = given.get(plain(f"{second} to {first}"))
        return given.get(plain(f"{first} to {second}")) or (inverse and 1 / inverse)


def size_agreement(pairs: Sequence[tuple[str, str]], answers: Sequence[Sizes]) -> dict[str, Any]:
    ratios = {
        f"{first}_to_{second}".lower(): list(
            filter(None, (a.ratio(first, second) for a in answers))
        )
        for first, second in pairs
    }
    compared = [values for values in ratios.values() if len(values) > 1]
    if not compared:
        raise ModelFailure("no two of the characters were seen together in both shots")
    drift = sum(max(values) / min(values) - 1 for values in compared) / len(compared)
    return {
        "consistency_score": max(0.0, 1 - drift),
        "max_variation": max(max(values) - min(values) for values in compared),
        "pair_ratios": {pair: values for pair, values in ratios.items() if values},
    }


async def relative_size_consistency(story: Story, setup: Setup) -> Score:
    if not (meetings := list(reunions(story.scripted(), 2))):
        raise NotApplicable("no two characters share two shots")
    setup.judge()
    shots = await shots_of(story, setup)
    order = list(dict.fromkeys(who.short for clip in story.scripted() for who in clip.cast))

    async def compare(first: Shot, second: Shot, cast: list[Character]) -> dict[str, Any]:
        # In one order throughout, so that a shot which is in two pairs is asked about once.
        pairs = list(combinations(sorted({who.short for who in cast}, key=order.index), 2))
        if not pairs:
            raise NotApplicable("the characters go by the same phrase")
        names = [f"{one} to {other}" for one, other in pairs]
        facts: dict[str, Any] = {"context": {"pairs": names}, "pairs": as_text(names)}
        answers = await gather(
            ask(setup, "sizes", Sizes, shown=[clip_of(shot)], **facts) for shot in (first, second)
        )
        return size_agreement(pairs, answers) | {"common_characters": [who.name for who in cast]}

    measured = await measure_each(
        {
            pair_name(shots[a].stem, shots[b].stem): compare(shots[a], shots[b], cast)
            for a, b, cast in meetings
        }
    )
    measured.require_some("the characters go by the same phrase")
    return results.size({"video_pairs": measured.values, **measured.notes()})
