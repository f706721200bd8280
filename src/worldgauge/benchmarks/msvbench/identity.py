"""Whether each character, and each face, stays the same: between shots, and as in its picture."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from worldgauge.benchmarks.msvbench import results
from worldgauge.benchmarks.msvbench.asking import ask, clip_of
from worldgauge.benchmarks.msvbench.roles import is_own
from worldgauge.benchmarks.msvbench.shots import (
    Shot,
    measure_each,
    nothing_measured,
    pair_name,
    shots_of,
)
from worldgauge.benchmarks.msvbench.story import Character, Clip, Story
from worldgauge.core.arrays import Floats
from worldgauge.core.content import Content
from worldgauge.core.errors import ModelFailure, NotApplicable
from worldgauge.core.signals import Signal, both, gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import Context, LinesAnswer
from worldgauge.judges.parsing import without_thinking
from worldgauge.perception.appearance import cosines
from worldgauge.perception.clips import PictureMatch, PromptMatches
from worldgauge.perception.figures import (
    CropEmbeddings,
    FacesInFrames,
    FacesInPicture,
    FigureInPicture,
    Figures,
    Sighting,
    Sightings,
)
from worldgauge.perception.story_protocols import Query
from worldgauge.video.sampling import At, Every
from worldgauge.video.source import VideoInfo

Part = Literal["character", "face"]
Source = Shot | Content
"""A shot, or a character's reference picture."""

CROP_FRAMES = Every(16)
BODY_AREA, FACE_AREA = 0.5, 0.35
FACE = Query("face", FACE_AREA)
_MEDIUM_TEXTS = ("a cartoon, a drawing or a 3d render.", "a photograph from a live-action film.")


@dataclass(frozen=True)
class FirstTen(Every):
    def indices(self, info: VideoInfo) -> Sequence[int]:
        return super().indices(info)[:10]


class Medium(LinesAnswer):
    medium: Literal["cartoon", "real"]

    @classmethod
    def read(cls, text: str, context: Context | None = None) -> Self:
        """Any word for a cartoon wins, as in the reference."""
        words = {"cartoon": "cartoon", "animated": "cartoon", "real": "real", "photo": "real"}
        said = without_thinking(text).lower()
        return super().read(next((words[word] for word in words if word in said), ""), context)


async def medium_of(source: Source, setup: Setup) -> str:
    if setup.judge_stands_in("medium"):
        shown = clip_of(source) if isinstance(source, Shot) else source
        return (await ask(setup, "medium", Medium, shown=[shown])).medium
    backbone = setup.backbone("medium")

    async def fit(text: str) -> float:
        if isinstance(source, Shot):
            return float((await PromptMatches(*source.frames(At((0,))), backbone, text)).values[0])
        return await PictureMatch(source, backbone, text)

    return results.MEDIA[int(np.argmax(await gather(map(fit, _MEDIUM_TEXTS))))]


def shared_cast(first: Clip, second: Clip) -> list[Character]:
    return [who for who in first.cast if who in second.cast]


def nearest_distance(earlier: Floats, later: Floats, *, cosine: bool = False) -> dict[str, Any]:
    """From each of the earlier crops to the nearest later one, and over all pairs."""
    first, second = np.asarray(earlier, float)[:, None], np.asarray(later, float)[None]
    table = 1 - cosines(first, second) if cosine else np.linalg.norm(first - second, axis=-1)
    return {
        "closest_match": {"average_distance": float(table.min(axis=1).mean())},
        "all_pairs": {"average_distance": float(table.mean())},
    }


def own_faces(bodies: Sequence[Sighting], faces: Sightings) -> tuple[int, ...]:
    """For each sighting of a character, the surest face within it."""
    ranked = sorted(range(len(faces)), key=lambda index: -faces[index].confidence)
    found = (next((i for i in ranked if body.holds(faces[i])), None) for body in bodies)
    return tuple(dict.fromkeys(index for index in found if index is not None))


class Comparer:
    """One part of the characters, compared between any two sources."""

    def __init__(self, part: Part, clips: Sequence[Clip], setup: Setup) -> None:
        self._part, self._clips, self._setup = part, clips, setup
        self._detector = setup.backbone("detector")
        self._embedders = {medium: setup.backbone(f"{part}_{medium}") for medium in results.MEDIA}

    def _as_published(self, medium: str) -> bool:
        """The published face scores look at no character's face in particular."""
        setup = self._setup
        return self._part == "face" and not setup.corrected and is_own(setup, f"face_{medium}")

    def _phrases(self, shot: Shot) -> list[str]:
        return sorted({who.short for who in self._clips[shot.index].cast})

    def bodies(self, shot: Shot, area: float = BODY_AREA) -> Figures:
        queries = tuple(Query(phrase, area) for phrase in self._phrases(shot))
        return Figures(*shot.frames(CROP_FRAMES), self._detector, queries)

    def _faces(self, shot: Shot) -> Figures:
        return Figures(*shot.frames(CROP_FRAMES), self._detector, (FACE,))

    def ahead(self, shot: Shot) -> list[Awaitable[Any]]:
        """What comparisons will want of the shot's frames, so that one decode makes it all."""
        if self._part == "character":
            return [self.bodies(shot)]
        wanted: list[Awaitable[Any]] = []
        if not all(map(self._as_published, results.MEDIA)):
            wanted += [self.bodies(shot), self._faces(shot)]
        if self._as_published("cartoon"):
            wanted.append(self.bodies(shot, FACE_AREA))
        return wanted

    async def sightings(self, shot: Shot, who: Character) -> list[Sighting]:
        query = self._phrases(shot).index(who.short)
        return [found for found in await self.bodies(shot) if found.query == query]

    async def compare(self, who: Character, first: Source, second: Source) -> dict[str, Any]:
        """`first` says which medium's models are used."""
        medium = await medium_of(first, self._setup)
        if medium == "real" and self._as_published(medium):
            return {"style": medium, "average_distance": await self._any_faces(first, second)}
        one, other = await gather(self._embed(who, source, medium) for source in (first, second))
        cosine = self._part == "face" and medium == "real" and is_own(self._setup, "face_real")
        distances = nearest_distance(one, other, cosine=cosine)
        return {
            "style": medium,
            **(distances if isinstance(first, Shot) else distances["all_pairs"]),
        }

    async def _embed(self, who: Character, source: Source, medium: str) -> Floats:
        signal, chosen = await self._crops(who, source, self._as_published(medium))
        if not chosen:
            whose = who.name if self._part == "character" else f"{who.name}'s face"
            where = source.name if isinstance(source, Shot) else "the reference picture"
            failure = ModelFailure if isinstance(source, Shot) else NotApplicable
            raise failure(f"{whose} was not found in {where}")
        return await CropEmbeddings(signal, chosen, self._embedders[medium])

    async def _crops(
        self, who: Character, source: Source, published: bool
    ) -> tuple[Signal[Sightings], tuple[int, ...]]:
        by_body = self._part == "character" or published
        area = BODY_AREA if self._part == "character" else FACE_AREA
        if not isinstance(source, Shot):
            query = Query(who.short, area) if by_body else Query(FACE.phrase)
            picture = FigureInPicture(source, self._detector, query, or_whole=by_body)
            return picture, tuple(range(len(await picture)))
        if not by_body:
            bodies, faces = await both(self.sightings(source, who), self._faces(source))
            return self._faces(source), own_faces(bodies, faces)
        figures, own = self.bodies(source, area), self._phrases(source).index(who.short)
        return figures, tuple(i for i, found in enumerate(await figures) if found.query == own)

    async def _any_faces(self, *sources: Source) -> float:
        """The mean, over pairs of frames that have faces, of the two faces most alike."""
        backbone = self._embedders["real"]
        first, second = await gather(
            FacesInFrames(*source.frames(FirstTen(CROP_FRAMES.step)), backbone)
            if isinstance(source, Shot)
            else FacesInPicture(source, backbone)
            for source in sources
        )
        pairs = [(a, b) for a in first if len(a) for b in second if len(b)]
        if not pairs:
            raise ModelFailure("no face was found")
        return float(np.mean([1 - cosines(a[:, None], b[None]).max() for a, b in pairs]))


async def _consistency(story: Story, setup: Setup, part: Part) -> tuple[Score, Comparer]:
    clips = story.scripted()
    if not any(who.picture for clip in clips for who in clip.cast):
        raise NotApplicable("no character has a reference picture")
    comparer = Comparer(part, clips, setup)
    if setup.judge_stands_in("medium"):
        setup.judge()
    shots = await shots_of(story, setup)
    tasks: list[tuple[str, str, Character, Source, Source]] = [
        ("video_to_reference", shot.stem, who, who.picture, shot)
        for shot in shots
        for who in clips[shot.index].cast
        if who.picture
    ]
    tasks += [
        ("video_to_video", pair_name(a.stem, b.stem), who, a, b)
        for a, b in pairwise(shots)
        for who in shared_cast(clips[a.index], clips[b.index])
    ]
    work = {f"{key}: {who.name}": (who, a, b) for _, key, who, a, b in tasks}
    ahead = [item for shot in shots if clips[shot.index].cast for item in comparer.ahead(shot)]
    measured, _ = await both(
        measure_each({name: comparer.compare(*args) for name, args in work.items()}), gather(ahead)
    )
    if not measured.values:
        raise nothing_measured(measured.left_out, f"no reference picture shows a {part}")
    result: dict[str, Any] = {"video_to_video": {}, "video_to_reference": {}}
    for kind, key, who, _, _ in tasks:
        name = f"{key}: {who.name}"
        entry = measured.values.get(name) or {"error": str(measured.left_out[name])}
        result[kind].setdefault(key, {})[who.name] = entry
    return results.identity(result | measured.notes()), comparer


async def character_consistency(story: Story, setup: Setup) -> Score:
    score, comparer = await _consistency(story, setup, "character")
    crops: dict[str, list[dict[str, Any] | None]] = {}
    for shot in await shots_of(story, setup):
        for who in story.scripted()[shot.index].cast:
            row = crops.setdefault(who.name, [None] * story.shot_count)
            if found := await comparer.sightings(shot, who):
                best = max(found, key=lambda sighting: sighting.confidence)
                row[shot.index] = {
                    "video": shot.video.path.name,
                    "seconds": round(best.seconds, 3),
                    "box": [round(side, 4) for side in best.box],
                }
    return replace(score, view={"crops": crops})


async def face_consistency(story: Story, setup: Setup) -> Score:
    return (await _consistency(story, setup, "face"))[0]
