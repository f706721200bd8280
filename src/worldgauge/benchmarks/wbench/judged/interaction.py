"""event_edit_adherence and subject_action_adherence: five yes-or-no questions on each turn."""

from collections.abc import Awaitable, Callable
from statistics import fmean
from typing import Any

from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.judged.asking import DECIMALS, PROMPTS, Verdict, ask, frames
from worldgauge.benchmarks.wbench.judged.sampling import TurnFrames
from worldgauge.core.errors import InputFailure
from worldgauge.core.signals import gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.judges.config import Judging

#: Each question's id in WBench's files, the end of its prompt's name, and the answer that scores.
QUESTIONS = (
    ("Q1", "absent", "no"),
    ("Q2", "present", "yes"),
    ("Q3", "finished", "yes"),
    ("Q4", "details", "yes"),
    ("Q5", "flawed", "no"),
)

TurnJudge = Callable[[Judging, WBenchCase, int], Awaitable[dict[str, Any]]]


async def event_edit_adherence(case: WBenchCase, setup: Setup) -> Score:
    return await mean_of_turns(setup.judge(), case, "event_edit", _five_questions)


async def subject_action_adherence(case: WBenchCase, setup: Setup) -> Score:
    return await mean_of_turns(setup.judge(), case, "subject_action", _five_questions)


async def mean_of_turns(
    judge: Judging, case: WBenchCase, kind: str, judge_turn: TurnJudge
) -> Score:
    """`judge_turn` gives the details of the turn at an index, its `score` among them."""
    turns = {index: turn for index, turn in enumerate(case.turns) if turn.type == kind}
    results = await gather(judge_turn(judge, case, index) for index in turns)
    details = [
        {"turn": turn.number, "action": turn.action, **result}
        for turn, result in zip(turns.values(), results, strict=True)
    ]
    value = round(fmean(result["score"] for result in results), DECIMALS)
    return Score(value, details={"score": value, "num_turns": len(turns), "turn_details": details})


async def _five_questions(judge: Judging, case: WBenchCase, index: int) -> dict[str, Any]:
    turn = case.turns[index]
    action = turn.action or turn.prompt
    if not action:
        raise InputFailure(f"turn {turn.number} of case {case.entry_id} has no action to judge")
    shown = [frames(case, TurnFrames(case.split, index))]
    system, reply_format = judge.prompt(PROMPTS, "turn_system"), judge.prompt(PROMPTS, "turn_reply")

    async def verdict(topic: str) -> Verdict:
        name = f"{turn.type}_{topic}"
        paragraphs = [judge.prompt(PROMPTS, name, action=action), reply_format]
        return await ask(judge, f"turn {turn.number}: {name}", shown, paragraphs, Verdict, system)

    verdicts = await gather(verdict(topic) for _, topic, _ in QUESTIONS)
    questions = [
        {
            "sub_id": sub_id,
            "correct": given.answer == expected,
            "answer": given.answer,
            "expected": expected,
            "reason": given.reason,
        }
        for (sub_id, _, expected), given in zip(QUESTIONS, verdicts, strict=True)
    ]
    correct, total = sum(question["correct"] is True for question in questions), len(questions)
    return {"score": correct / total, "correct": correct, "total": total, "questions": questions}
