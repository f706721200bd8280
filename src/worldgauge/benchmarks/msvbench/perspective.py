"""Whether each shot is framed from the scripted distance and angle."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, ValidationInfo, field_validator

from worldgauge.benchmarks.msvbench import results
from worldgauge.benchmarks.msvbench.asking import PROMPTS, as_text, ask, clip_of, list_of
from worldgauge.benchmarks.msvbench.shots import Shot, measure_each, shots_of
from worldgauge.benchmarks.msvbench.story import Clip, Story
from worldgauge.core.errors import NotApplicable
from worldgauge.core.signals import both, gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import Context, JsonAnswer
from worldgauge.judges.schemas import Schema

Distance = Literal[
    "Long Shot", "Full Shot", "Medium Long Shot", "Medium Shot", "Close-Up", "Extreme Close-Up"
]
Angle = Literal[
    "Eye Level Shot",
    "Low Angle Shot",
    "High Angle Shot",
    "Bird's Eye View",
    "Tilted Shot",
    "Perspective Compression",
]
_DISTANCES, _ANGLES = get_args(Distance), get_args(Angle)

# A row for each target and a digit for each label that was seen, both in the order above.
_DISTANCE_ROWS = ("543211", "454311", "345421", "234542", "112454", "111245")
_ANGLE_ROWS = ("522122", "252132", "225432", "114522", "233252", "222225")
AGREEMENT = {
    (target, seen): int(points)
    for labels, rows in ((_DISTANCES, _DISTANCE_ROWS), (_ANGLES, _ANGLE_ROWS))
    for target, row in zip(labels, rows, strict=True)
    for seen, points in zip(labels, row, strict=True)
}


def _bare(label: str) -> str:
    return re.sub(r"\b(shot|view)\b|[^a-z]", "", label.lower())


_SPELLINGS = {_bare(label): label for label in (*_DISTANCES, *_ANGLES)}


def _spelled(label: Any) -> Any:
    return _SPELLINGS.get(_bare(label), label) if isinstance(label, str) else label


class Framing(JsonAnswer):
    shot_distance: Annotated[Distance, BeforeValidator(_spelled)]
    camera_angle: Annotated[Angle, BeforeValidator(_spelled)]


class Framings(JsonAnswer):
    shots: list[Framing]

    @field_validator("shots")
    @classmethod
    def _one_each(cls, shots: list[Framing], info: ValidationInfo) -> list[Framing]:
        if len(shots) != (count := (info.context or {})["count"]):
            raise ValueError(f"must have {count} entries, one for each clip")
        return shots

    @classmethod
    def narrow(cls, context: Context) -> Mapping[str, Schema]:
        return {"shots": list_of(Framing, context["count"], context["count"])}


def _scripted(clip: Clip) -> Framing | None:
    distance, angle = _spelled(clip.distance), _spelled(clip.angle)
    known = distance in _DISTANCES and angle in _ANGLES
    return Framing(shot_distance=distance, camera_angle=angle) if known else None


async def _targets(story: Story, setup: Setup, terms: str) -> Sequence[Framing | None]:
    targets = [_scripted(clip) for clip in story.scripted()]
    if any(targets):
        return targets
    count = len(targets)
    labelled = await ask(
        setup,
        "script_framing",
        Framings,
        context={"count": count},
        script=as_text(story.script),
        count=count,
        terms=terms,
    )
    return labelled.shots


async def shot_perspective_alignment(story: Story, setup: Setup) -> Score:
    story.scripted()
    terms = setup.judge().prompt(PROMPTS, "framing_terms")
    shots = await shots_of(story, setup)
    targets, _ = await both(_targets(story, setup, terms), gather(map(clip_of, shots)))

    async def compare(shot: Shot) -> dict[str, Any]:
        if (target := targets[shot.index]) is None:
            raise NotApplicable("the script gives it no known distance and angle")
        seen = await ask(setup, "framing", Framing, shown=[clip_of(shot)], terms=terms)
        return {
            "shot_number": shot.index + 1,
            "expected": [target.shot_distance, target.camera_angle],
            "observed": [seen.shot_distance, seen.camera_angle],
            "distance_score": AGREEMENT[target.shot_distance, seen.shot_distance],
            "angle_score": AGREEMENT[target.camera_angle, seen.camera_angle],
        }

    measured = await measure_each({shot.name: compare(shot) for shot in shots})
    rows = list(measured.require_some("no shot has a target").values.values())
    means = {key: results.mean(r[key] for r in rows) for key in ("distance_score", "angle_score")}
    detailed = {
        **{f"average_{key}": value for key, value in means.items()},
        "average_combined_score": results.mean(means.values()),
        "total_shots": len(rows),
        "total_expected_shots": len(shots),
        "success_rate": len(rows) / len(shots),
        "detailed_scores": rows,
    }
    return results.perspective({**means, "detailed_results": detailed, **measured.notes()})
