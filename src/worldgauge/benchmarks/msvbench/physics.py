"""Whether the characters, and the things that they handle, move as physics has it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from worldgauge.benchmarks.msvbench import results
from worldgauge.benchmarks.msvbench.asking import Grade, ask, clip_of, list_of
from worldgauge.benchmarks.msvbench.shots import Shot, measure_each, shots_of
from worldgauge.benchmarks.msvbench.story import Story
from worldgauge.core.errors import NotApplicable
from worldgauge.core.signals import both, gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import Context, JsonAnswer, LinesAnswer
from worldgauge.judges.schemas import Schema


class Mover(BaseModel):
    character: str = Field(min_length=1)
    motion: str
    physics: str = ""


class Movers(JsonAnswer):
    movers: list[Mover]

    @classmethod
    def narrow(cls, context: Context) -> Mapping[str, Schema]:
        return {"movers": list_of(Mover, 1, 2)}


async def physical_plausibility(story: Story, setup: Setup) -> Score:
    prompts = story.prompt_lines()
    setup.judge()

    async def grade(shot: Shot) -> list[dict[str, Any]]:
        listed, _ = await both(
            ask(setup, "movers", Movers, prompt=prompts[shot.index]), clip_of(shot)
        )
        if not listed.movers:
            raise NotApplicable("the prompt has no character who moves")
        movers: list[dict[str, Any]] = [mover.model_dump() for mover in listed.movers]
        grades = await gather(
            ask(setup, "plausibility", Grade, shown=[clip_of(shot)], **mover) for mover in movers
        )
        return [mover | {"score": g.score} for mover, g in zip(movers, grades, strict=True)]

    shots = await shots_of(story, setup)
    measured = await measure_each({shot.name: grade(shot) for shot in shots})
    rows = measured.require_some("no prompt has a character who moves").values
    means = {name: sum(m["score"] for m in movers) / len(movers) for name, movers in rows.items()}
    return results.plausibility(
        {
            "scores": {shot.name: round(means.get(shot.name, 0), 2) for shot in shots},
            "valid_count": len(rows),
            "total_count": len(shots),
            "detailed_results": rows,
            **measured.notes(),
        }
    )


class Handling(LinesAnswer):
    main_object: str = Field(min_length=1)
    expected_motion: str
    physical_principle: str = ""
    handled: bool = True


async def physical_interaction_accuracy(story: Story, setup: Setup) -> Score:
    prompts = story.prompt_lines()
    setup.judge()

    async def grade(shot: Shot) -> dict[str, Any]:
        asked = ask(setup, "handled_object", Handling, prompt=prompts[shot.index])
        handling, _ = await both(asked, clip_of(shot))
        if setup.corrected and not handling.handled:
            raise NotApplicable("nobody handles anything in the prompt")
        facts = handling.model_dump(include=set(Handling.model_fields))
        answer = await ask(setup, "interaction", Grade, shown=[clip_of(shot)], **facts)
        return facts | {"score": answer.score}

    shots = await shots_of(story, setup)
    measured = await measure_each({shot.name: grade(shot) for shot in shots})
    rows = measured.require_some("nobody handles anything in any prompt").values
    scores = {name: row["score"] for name, row in rows.items()}
    score = results.per_shot({"scores": scores, "detailed_results": rows, **measured.notes()})
    return replace(score, corrected=results.mean(r["score"] for r in rows.values() if r["handled"]))
