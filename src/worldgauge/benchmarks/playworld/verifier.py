"""The rubric verifier: one call that scores a task, and one for the gate where it needs its own."""

from collections.abc import Awaitable
from dataclasses import replace
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.playworld import scoring
from worldgauge.benchmarks.playworld.context import case_rules, gate_context, score_context
from worldgauge.benchmarks.playworld.outputs import PAGE_RECORDING
from worldgauge.benchmarks.playworld.replies import (
    GateReply,
    RubricReply,
    gate_specimen,
    rubric_specimen,
)
from worldgauge.benchmarks.playworld.streams import DETAIL, PRIMARY, SamplingNotes
from worldgauge.benchmarks.playworld.task import PlayWorldCase, Task
from worldgauge.core.content import Content
from worldgauge.core.errors import InfrastructureFailure
from worldgauge.core.files import to_json
from worldgauge.core.signals import gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.ask import Evidence
from worldgauge.judges.config import Judging
from worldgauge.judges.prompts import Prompts

PROMPTS = Prompts("playworld", Path(__file__).parent / "prompts")

NO_IMAGE = "judged without its first image, which is missing"
RECORDING = "a recording of the page, not the world's own video"

_SETTINGS: dict[str, Any] = {"temperature": 0.1, "max_tokens": 8192}


async def verify(case: PlayWorldCase, setup: Setup) -> Score:
    judge, task = setup.judge(), case.task
    if not case.video.path.exists():
        raise scoring.not_played(f"{case.video.path} is missing")
    image = case.image if case.image and case.image.path.is_file() else None
    wanted: dict[str, Awaitable[dict[str, Any]]] = {
        "sampling": SamplingNotes.of(case.video),
        "reply": _or_error(_ask_for_score(judge, case, image)),
    }
    if task.gate and not scoring.embedded_key(task):
        wanted["gate"] = _or_error(_ask_for_gate(judge, case))
    details = dict(zip(wanted, await gather(wanted.values()), strict=True))
    reply = details["reply"]
    evaded = scoring.embedded_key(task) and not scoring.embedded_gate(task, reply)
    if evaded and not reply.get("error"):
        details["gate"] = await _or_error(_ask_for_gate(judge, case))
    image_bytes = image.path.stat().st_size if image else 0
    details["sampling"] = details["sampling"] | {"reference_image_bytes": image_bytes}
    score = scoring.task_score(task, details)
    doubts = {
        NO_IMAGE: image is None and bool(task.image_path),
        RECORDING: case.video.path.stem.casefold() == PAGE_RECORDING,
    }
    return replace(score, flags=(*score.flags, *(flag for flag in doubts if doubts[flag])))


async def _or_error(asking: Awaitable[dict[str, Any]]) -> dict[str, Any]:
    """One call's failure takes the place of its reply, so that the other's is still on record."""
    try:
        return await asking
    except InfrastructureFailure as failure:
        return {"error": str(failure)}


async def _ask_for_score(
    judge: Judging, case: PlayWorldCase, image: Content | None
) -> dict[str, Any]:
    parts: list[Evidence] = [scoring_prompt(judge, case.task)]
    if image is not None:
        parts += [judge.prompt(PROMPTS, "reference_image"), image]
    parts += [PRIMARY.shown(case.video), DETAIL.shown(case.video)]
    context = RubricReply.context_for(case.task)
    reply = await judge.ask("score", parts, RubricReply, context=context, **_SETTINGS)
    return reply.model_dump()


async def _ask_for_gate(judge: Judging, case: PlayWorldCase) -> dict[str, Any]:
    text = judge.prompt(
        PROMPTS,
        "gate",
        context=to_json(gate_context(case.task), indent=1),
        rules=judge.prompt(PROMPTS, "gate_rules"),
        reply=to_json(gate_specimen()),
    )
    reply = await judge.ask("gate", [text, PRIMARY.shown(case.video)], GateReply, **_SETTINGS)
    return reply.model_dump()


def scoring_prompt(judge: Judging, task: Task) -> str:
    findings = to_json(task.visibility.get("known_invalid_findings"))
    rules = [judge.prompt(PROMPTS, f"rules_{name.lower()}") for name in task.rule_sets]
    rules += [judge.prompt(PROMPTS, f"case_{name}", findings=findings) for name in case_rules(task)]
    if key := scoring.embedded_key(task):
        revisit = "true" if task.revisits else "false"
        gate_rules = judge.prompt(PROMPTS, "gate_rules")
        rules.append(
            judge.prompt(PROMPTS, "gate_embedded", key=key, revisit=revisit, rules=gate_rules)
        )
    return judge.prompt(
        PROMPTS,
        "score",
        context=to_json(score_context(task), indent=1),
        rules="\n\n".join(rules),
        reply=to_json(rubric_specimen(task)),
    )
