"""PAWEval's two independent questions about a rollout."""

from pathlib import Path
from typing import Any

from worldgauge.benchmarks.pawbench.case import Rollout
from worldgauge.benchmarks.pawbench.evidence import PhasedFrames
from worldgauge.benchmarks.pawbench.grid import NO_RUBRICS
from worldgauge.benchmarks.pawbench.replies import Audit, Readout
from worldgauge.benchmarks.pawbench.rubrics import Rubrics
from worldgauge.benchmarks.pawbench.scores import outcome_score, trust_score
from worldgauge.core.errors import SetupError
from worldgauge.engine.metric import Score
from worldgauge.judges.answers import AnswerT
from worldgauge.judges.config import Judging
from worldgauge.judges.prompts import Prompts

PROMPTS = Prompts("pawbench", Path(__file__).parent / "prompts")


async def read_outcome(case: Rollout, judge: Judging) -> Score:
    rubric = _rubrics(case).outcome
    context = {"labels": rubric.labels, "aliases": rubric.aliases, "question": rubric.question}
    readout = await _ask(judge, case, "outcome_readout", rubric.text, Readout, context)
    return outcome_score(case, readout.outcome_label, readout.model_dump(mode="json"))


async def audit_trust(case: Rollout, judge: Judging) -> Score:
    audit = await _ask(judge, case, "trustworthiness_audit", _rubrics(case).trust, Audit, {})
    return trust_score(audit.model_dump(mode="json"))


def _rubrics(case: Rollout) -> Rubrics:
    if case.rubrics is None:
        raise SetupError(NO_RUBRICS)
    return case.rubrics


async def _ask(
    judge: Judging,
    case: Rollout,
    name: str,
    rubric: str,
    answer: type[AnswerT],
    context: dict[str, Any],
) -> AnswerT:
    assert case.scene.image is not None, "the grid check comes first"
    # No sample id: it would name the model, and make a copied video a new question.
    text = judge.prompt(PROMPTS, name, scene_id=case.id, rubric=rubric)
    return await judge.ask(
        name,
        [text, "Source image:", case.scene.image, PhasedFrames.of(case.video)],
        answer,
        context={"scene_id": case.id, **context},
        system=judge.prompt(PROMPTS, "system"),
        max_tokens=2048,
        timeout=120,
    )
