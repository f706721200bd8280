"""perspective_switch_adherence: whether a turn ends in a proper view of the new kind."""

from typing import Any

from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.judged.asking import PROMPTS, Verdict, ask, frames
from worldgauge.benchmarks.wbench.judged.interaction import mean_of_turns
from worldgauge.benchmarks.wbench.judged.sampling import TurnClosing, TurnFrames, TurnOpening
from worldgauge.core.errors import Unscored
from worldgauge.core.signals import settle
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.config import Judging
from worldgauge.video.evidence import JpegFrames

_KNOWN = ("fp_to_tp", "tp_to_fp", "tp_to_tp", "fp_to_fp", "fp_to_scope", "scope_to_fp")
_VIEW_NAMES = {"fp": "first person", "tp": "third person", "scope": "a scope"}
_SCORED = ("Q1", "Q3", "Q4")


def parse_switch(action: str) -> tuple[str, str]:
    """The old and the new view. An action that names none means first to third person."""
    code = action.lower().partition(":")[0].strip()
    code = next((known for known in _KNOWN if known in code), code)
    old, new = code.split("_to_") if code.count("_to_") == 1 else ("fp", "tp")
    return old, new


async def perspective_switch_adherence(case: WBenchCase, setup: Setup) -> Score:
    return await mean_of_turns(setup.judge(), case, "perspective_switch", _judge_switch)


async def _judge_switch(judge: Judging, case: WBenchCase, index: int) -> dict[str, Any]:
    turn = case.turns[index]
    old, new = parse_switch(turn.action)
    opening, closing, whole = (
        frames(case, sampling(case.split, index))
        for sampling in (TurnOpening, TurnClosing, TurnFrames)
    )
    questions = {
        "Q1": ("switch_shift" if old == new else "switch_change", [opening, closing]),
        "Q3": ("switch_final", [closing]),
        "Q4": (f"switch_form_{new if new in _VIEW_NAMES else 'scope'}", [closing]),
        "Q_cam": ("switch_camera", [whole]),
    }
    views = {"old_view": _VIEW_NAMES.get(old, old), "new_view": _VIEW_NAMES.get(new, new)}

    async def verdict(name: str, shown: list[JpegFrames]) -> Verdict:
        paragraphs = [judge.prompt(PROMPTS, name, **views), judge.prompt(PROMPTS, "switch_reply")]
        system = judge.prompt(PROMPTS, "switch_system")
        return await ask(judge, f"turn {turn.number}: {name}", shown, paragraphs, Verdict, system)

    results: dict[str, bool | None] = {}
    reasons: dict[str, str] = {}
    outcomes = await settle(verdict(*question) for question in questions.values())
    for sub_id, outcome in zip(questions, outcomes, strict=True):
        if not isinstance(outcome, Unscored):
            results[sub_id], reasons[sub_id] = outcome.answer == "yes", outcome.reason
        elif sub_id in _SCORED:
            raise outcome
        else:
            results[sub_id], reasons[sub_id] = None, str(outcome)
    score = float(all(results[sub_id] for sub_id in _SCORED))
    return {"score": score, "q_results": results, "q_reasons": reasons}
