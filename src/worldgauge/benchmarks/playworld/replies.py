"""What counts as an answer from the judge. Replies are kept whole, as the judge wrote them."""

from typing import Any, Self

from pydantic import ValidationInfo, model_validator

from worldgauge.benchmarks.playworld import scoring
from worldgauge.benchmarks.playworld.task import Task
from worldgauge.judges.answers import Context, JsonAnswer
from worldgauge.judges.schemas import Schema

_GRADE = {"enum": [1, 2, 3, 4, 5]}
_VERDICT = {"enum": list(scoring.VERDICTS)}
_BLANK = "..."


class RubricReply(JsonAnswer):
    @staticmethod
    def context_for(task: Task) -> Context:
        weights = scoring.rubric_weights(task)
        return {"group": task.group, "weights": weights, "gate": scoring.embedded_key(task)}

    @model_validator(mode="after")
    def _has_a_score(self, info: ValidationInfo) -> Self:
        assert info.context is not None
        scoring.raw_score(self.model_dump(), info.context["group"])
        return self

    @classmethod
    def narrow(cls, context: Context) -> dict[str, Schema]:
        categories = {
            name: _object(score=_GRADE, weight={"const": weight})
            for name, weight in context["weights"].items()
        }
        fields = {scoring.CATEGORIES: _object(**categories)}
        if context["group"] in scoring.LEVELS:
            block, level = scoring.LEVELS[context["group"]]
            fields[block] = _object(**{level: _GRADE})
        if context["gate"]:
            fields[context["gate"]] = _object(verdict=_VERDICT)
        return fields | {scoring.FINAL: _GRADE}


class GateReply(JsonAnswer):
    @model_validator(mode="after")
    def _has_a_verdict(self) -> Self:
        if scoring.verdict_of(self.model_dump()) is None:
            raise ValueError(f"verdict must be one of {', '.join(scoring.VERDICTS)}")
        return self

    @classmethod
    def narrow(cls, context: Context) -> dict[str, Schema]:
        return {"verdict": _VERDICT}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def gate_specimen() -> dict[str, Any]:
    """The reply's layout, with evidence ahead of the conclusions that rest on it."""
    keys = (
        "applicable",
        "observed_action_zh",
        "trajectory_evidence_zh",
        "revisit_required",
        "revisit_observed",
        "verdict",
        "instruction_following_score",
        "failure_reason_zh",
        "confidence_1_to_5",
    )
    return dict.fromkeys(keys, _BLANK)


def rubric_specimen(task: Task) -> dict[str, Any]:
    specimen: dict[str, Any] = {
        scoring.CATEGORIES: {
            name: {"evidence_zh": _BLANK, "answer": _BLANK, "score": _BLANK, "weight": weight}
            for name, weight in scoring.rubric_weights(task).items()
        }
    }
    block, key = scoring.LEVELS.get(task.group, ("gc_dynamicity_check", "static_or_near_static"))
    specimen[block] = {key: _BLANK}
    if gate := scoring.embedded_key(task):
        specimen[gate] = gate_specimen()
    return specimen | {
        "base_non_task_score_1_to_5": _BLANK,
        "post_completion_adjustment": {"value": _BLANK},
        scoring.FINAL: _BLANK,
        "summary_zh": _BLANK,
    }
