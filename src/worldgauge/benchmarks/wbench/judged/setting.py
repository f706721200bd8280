"""scene_adherence and subject_adherence: the first turn against the case's description."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.judged.asking import DECIMALS, PROMPTS, ask
from worldgauge.benchmarks.wbench.judged.sampling import FirstTurn
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import JsonAnswer
from worldgauge.video.evidence import EncodedClip


def _truncated_within(low: int, high: int) -> BeforeValidator:
    """The reference truncates 3.9 to 3. What is off the scale is left for the bounds to refuse."""

    def truncated(value: Any) -> Any:
        if isinstance(value, bool) and high > 1:
            raise ValueError("must be a number")
        return int(float(value)) if low <= float(value) <= high else value

    return BeforeValidator(truncated)


Maintenance = Annotated[int, Field(ge=1, le=5), _truncated_within(1, 5)]
Flag = Annotated[int, Field(ge=0, le=1), _truncated_within(0, 1)]
Reason = Annotated[str, BeforeValidator(lambda value: str(value or ""))]


class SceneReply(JsonAnswer):
    maintenance: Maintenance
    maintenance_reason: Reason = ""
    offscreen: Flag
    offscreen_reason: Reason = ""


class SubjectReply(JsonAnswer):
    maintenance: Maintenance
    maintenance_reason: Reason = ""
    action: Flag
    action_reason: Reason = ""


async def scene_adherence(case: WBenchCase, setup: Setup) -> Score:
    judge, name = setup.judge(), "scene_adherence"
    parts = _described(case.annotations[name], "visible_part", "offscreen_part")
    text = judge.prompt(PROMPTS, name, style=case.scene.get("attribute") or "realistic", **parts)
    reply = await ask(judge, name, [_first_turn(case)], [text], SceneReply)
    return _score(reply, reply.offscreen)


async def subject_adherence(case: WBenchCase, setup: Setup) -> Score:
    judge, name = setup.judge(), "subject_adherence"
    parts = _described(case.annotations[name], "appearance_part", "action_part")
    text = judge.prompt(PROMPTS, name, **parts)
    reply = await ask(judge, name, [_first_turn(case)], [text], SubjectReply)
    return _score(reply, reply.action)


def _first_turn(case: WBenchCase) -> EncodedClip:
    # Even a whole video is encoded afresh: its container may name the model that made it.
    return EncodedClip(case.video, FirstTurn(case.split))


def _described(annotation: Mapping[str, Any], *keys: str) -> dict[str, str]:
    values = {key: annotation.get(key) or "(not described)" for key in keys}
    return {
        key: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for key, value in values.items()
    }


def _score(reply: SceneReply | SubjectReply, flag: int) -> Score:
    value = round((reply.maintenance / 5 + flag) / 2, DECIMALS)
    fields = reply.model_dump(include=set(type(reply).model_fields))
    return Score(value, details={"score": value, "details": fields})
