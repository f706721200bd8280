"""Whether the script's changes of state are shown, and then last."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from worldgauge.benchmarks.msvbench import results
from worldgauge.benchmarks.msvbench.asking import ZeroToFive, as_text, ask, clip_of, list_of
from worldgauge.benchmarks.msvbench.shots import shots_of
from worldgauge.benchmarks.msvbench.story import Story
from worldgauge.core.errors import NotApplicable
from worldgauge.core.signals import both, gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import Context, JsonAnswer
from worldgauge.judges.schemas import Schema
from worldgauge.video.evidence import JoinedClips


class _Item(BaseModel):
    model_config = ConfigDict(extra="allow")


class Change(_Item):
    description: str


class Changes(JsonAnswer):
    changes: list[Change]

    @classmethod
    def narrow(cls, context: Context) -> Mapping[str, Schema]:
        return {"changes": list_of(Change, 1, 2)}


class Location(_Item):
    initial_score: Literal[1, 2, "3-5"]

    @field_validator("initial_score", mode="before")
    @classmethod
    def _however_written(cls, score: Any) -> Any:
        return {"1": 1, "2": 2, **dict.fromkeys("345", "3-5")}.get(str(score), score)


class Locations(JsonAnswer):
    located_changes: list[Location] = Field(min_length=1)

    @classmethod
    def narrow(cls, context: Context) -> Mapping[str, Schema]:
        return {"located_changes": list_of(Location, context["count"], context["count"])}


class Verdict(_Item):
    final_score: ZeroToFive | None


class _Graded(BaseModel):
    final_score: Literal[1, 2, 3, 4, 5]


class Verdicts(JsonAnswer):
    all_evaluations: list[Verdict] = Field(default_factory=list)
    persistence_evaluation: list[Verdict] = Field(default_factory=list)
    """Where some replies put the grades of the clear changes alone."""

    @model_validator(mode="after")
    def _has_a_grade(self) -> Self:
        if not _grades([*self.all_evaluations, *self.persistence_evaluation]):
            raise ValueError("all_evaluations must give each change a final_score from 1 to 5")
        return self

    @classmethod
    def narrow(cls, context: Context) -> Mapping[str, Schema]:
        return {"all_evaluations": list_of(_Graded, context["count"], context["count"])}


def _grades(verdicts: Sequence[Verdict]) -> list[int]:
    return [verdict.final_score for verdict in verdicts if verdict.final_score]


def tally(located: Locations, verdicts: Verdicts) -> dict[str, Any]:
    unclear = [c.initial_score for c in located.located_changes if c.initial_score != "3-5"]
    grades = _grades(verdicts.all_evaluations) or [
        *unclear,
        *_grades(verdicts.persistence_evaluation),
    ]
    counts = Counter(grades)
    return {
        "final_score": round(sum(grades) / len(grades), 2),
        "total_changes": len(grades),
        "score_breakdown": {f"score_{grade}": counts[grade] for grade in range(1, 6)},
    }


async def state_shift_persistence(story: Story, setup: Setup) -> Score:
    story.scripted()
    setup.judge()
    clips = tuple(map(clip_of, await shots_of(story, setup)))
    listing = ask(setup, "changes", Changes, script=as_text(story.script))
    changes = (await both(listing, gather(clips)))[0].changes
    if not changes:
        raise NotApplicable("the script has no change of state")
    numbered = [{**c.model_dump(), "change_id": n} for n, c in enumerate(changes, start=1)]
    shared: dict[str, Any] = {"shown": [JoinedClips(clips)], "context": {"count": len(changes)}}
    located = await ask(setup, "locate_changes", Locations, changes=as_text(numbered), **shared)
    found = located.model_dump()["located_changes"]
    verdicts = await ask(
        setup, "lasting", Verdicts, changes=as_text(numbered), found=as_text(found), **shared
    )
    detailed = tally(located, verdicts)
    result = {
        "persistence_score": detailed["final_score"],
        "detailed_results": detailed,
        "analysis_results": {
            "changes": numbered,
            "located_changes": found,
            **verdicts.model_dump(),
        },
    }
    if (ungraded := len(changes) - detailed["total_changes"]) > 0:
        result["failed"] = {"changes": f"the judge left {ungraded} of {len(changes)} ungraded"}
    return results.persistence(result)
