"""causal_fidelity and visual_plausibility: the whole video against physics and common sense."""

from collections.abc import Mapping
from statistics import fmean
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.judged.asking import DECIMALS, PROMPTS, ask, frames
from worldgauge.benchmarks.wbench.judged.sampling import JUDGE_RATE, Motion
from worldgauge.core.signals import gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import LinesAnswer
from worldgauge.perception.appearance import VideoScore
from worldgauge.video.signals import Probe

TOP_RATING = 3
DIMENSION_NAMES = {
    "fluid_dynamics": "Liquids and smoke",
    "collision": "Collisions",
    "surface_interaction": "Marks on surfaces",
    "deformation": "Breaking and bending",
    "wind_weather": "Wind and weather",
    "reflection": "Reflections and light",
    "human_physics": "Human motion",
}

Grade = Literal["bad", "poor", "fair", "good", "perfect"]
GRADES = get_args(Grade)


class Rating(LinesAnswer):
    reason: str = ""
    score: Annotated[int, Field(ge=0, le=TOP_RATING)]


class Graded(LinesAnswer):
    grade: Grade


async def causal_fidelity(case: WBenchCase, setup: Setup) -> Score:
    judge = setup.judge()
    shown = frames(case, Motion(JUDGE_RATE.fps))
    actions = " -> ".join(turn.action for turn in case.turns if turn.type != "perspective_switch")
    facts = {"actions": actions or "nothing in particular", "setting": _setting(case.scene)}
    listed = _dimensions(case.annotations["causal_fidelity"])
    known = [name for name in listed if name in DIMENSION_NAMES]

    async def rate(name: str, prompt: str, **values: str) -> Rating:
        question = judge.prompt(PROMPTS, prompt, **facts, **values)
        paragraphs = [question, judge.prompt(PROMPTS, "causal_reply")]
        return await ask(judge, name, [shown], paragraphs, Rating)

    async def rate_dimension(name: str) -> Rating:
        return await rate(name, "causal_dimension", aspect=judge.prompt(PROMPTS, name))

    overall, *ratings = await gather(
        [rate("causal_overall", "causal_overall"), *(rate_dimension(f"causal_{d}") for d in known)]
    )
    by_dimension = fmean(rating.score for rating in ratings) if ratings else None
    raw = overall.score if by_dimension is None else (overall.score + by_dimension) / 2
    value = round(raw / TOP_RATING, DECIMALS)
    dimensions = [
        {"dim": name, "dim_name": DIMENSION_NAMES[name], **_entry(rating)}
        for name, rating in zip(known, ratings, strict=True)
    ]
    details = {
        "score": value,
        "raw_score": round(float(raw), 2),
        "max": TOP_RATING,
        "num_frames": len((await shown).indices),
        "track1": _entry(overall),
        "track2": {
            "avg_score": None if by_dimension is None else round(by_dimension, 2),
            "max": TOP_RATING,
            "num_dims": len(dimensions),
            "details": dimensions,
        },
    }
    unknown = [name for name in listed if name not in DIMENSION_NAMES]
    return Score(value, details=details | ({"unknown_dims": unknown} if unknown else {}))


async def visual_plausibility(case: WBenchCase, setup: Setup) -> Score:
    """The reward model gives its expected grade; a judge that stands in for it names one."""
    raw: float
    if setup.judge_stands_in("plausibility"):
        judge, name = setup.judge(), "visual_plausibility"
        text = judge.prompt(PROMPTS, name)
        reply = await ask(judge, name, [frames(case, Motion(2))], [text], Graded)
        raw = GRADES.index(reply.grade) + 1
    else:
        raw = await VideoScore(Probe(case.video), setup.backbone("plausibility"))
    value = round(raw / len(GRADES), DECIMALS)
    return Score(value, details={"score": value, "details": {"raw_score": round(raw, DECIMALS)}})


def _setting(scene: Mapping[str, str]) -> str:
    if not scene.get("name"):
        return "as the frames show"
    return ", ".join(filter(None, (scene.get("environment"), scene["name"])))


def _dimensions(annotation: Mapping[str, Any]) -> list[str]:
    listed = annotation.get("dims") or []
    return [str(name) for name in (listed if isinstance(listed, list) else [listed])]


def _entry(rating: Rating) -> dict[str, Any]:
    return {"score": rating.score, "max": TOP_RATING, "reason": rating.reason}
