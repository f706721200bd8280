"""From the judge's answers at each checkpoint to the shared-world scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from worldgauge.benchmarks.multiworldbench.case import MultiWorldCase
from worldgauge.benchmarks.multiworldbench.results import Result, vote
from worldgauge.benchmarks.multiworldbench.suites import PLAYERS, RACE_PROTOCOL, Suite
from worldgauge.engine.metric import Score

Outputs = Sequence[Mapping[str, Any]]
"""A validated answer for each checkpoint, in order."""

_GATE = "cross_center_visible"
_PRECONDITIONS = ("occluder_removed", "target_revealed")


def votes(outputs: Outputs) -> dict[str, int]:
    return {key: vote(output[key] for output in outputs) for key in outputs[0]}


def joint_pass(outputs: Outputs) -> int:
    """Whether most checkpoints pass every question at once."""
    return vote(all(output.values()) for output in outputs)


def synchronization(operation: str, outputs: Outputs) -> Score:
    gated = [{key: bit * output[_GATE] for key, bit in output.items()} for output in outputs]
    questions = votes(gated)
    visible = questions.pop(_GATE)
    score, joint = sum(questions.values()) / len(questions), joint_pass(gated)
    result = {
        "status": "normalized_operation_score" if visible else "failed_visibility_gate",
        "operation": operation,
        "questions": questions,
        _GATE: visible,
        "raw_points": sum(questions.values()),
        "max_points": len(questions),
        "gated_checkpoints": gated,
        "joint_pass": joint,
    }
    undeserved = score > 0 and not questions["action_success"]
    return Score(
        score,
        joint,
        {operation: score, "joint_pass": joint},
        {operation: joint, "joint_pass": joint},
        result,
        ("credit for an action that failed",) if undeserved else (),
    )


def persistence(operation: str, outputs: Outputs) -> Score:
    questions = votes(outputs)
    score = min(questions.values())
    result = {
        "status": "passed" if score else "failed",
        "operation": operation,
        "questions": questions,
        "check_frame_count": len(outputs),
    }
    return Score(score, components={operation: score}, details=result)


def structural_coherence(outputs: Outputs) -> Score:
    questions = votes(outputs)
    score, joint = min(questions.values()), joint_pass(outputs)
    preconditions = {key: questions.pop(key) for key in _PRECONDITIONS}
    result = {
        "status": "binary" if all(preconditions.values()) else "failed_precondition",
        "common_preconditions": preconditions,
        "questions": questions,
        "joint_pass": joint,
    }
    flags = ("passes by vote, though most checkpoints fail",) if score > joint else ()
    return Score(score, joint, {"joint_pass": joint}, details=result, flags=flags)


def race_checkpoint(output: Mapping[str, Any]) -> Result:
    counts, materials = ([output[f"{r}_{key}"] for r in PLAYERS] for key in ("count", "material"))
    visible = None not in counts
    failures = {
        "target_hidden": not visible,
        "both_empty": counts == [0, 0],
        "too_many_blocks": 3 in counts,
        "count_mismatch": counts[0] != counts[1],
        "material_uncertain": "uncertain" in materials,
        "material_mismatch": materials[0] != materials[1],
        "wrong_material": "other" in materials,
    }
    agree = visible and not any(
        failures[name] for name in ("count_mismatch", "material_uncertain", "material_mismatch")
    )
    valid = int(agree and materials[0].startswith("candidate"))
    return {
        "state_agreement": int(agree),
        "valid_placement": valid,
        "joint_pass": valid,
        "reason": next((name for name, applies in failures.items() if applies), "pass"),
    }


def race(outputs: Outputs) -> Score:
    checks = [race_checkpoint(output) for output in outputs]
    questions = {
        key: vote(c[key] for c in checks) for key in ("state_agreement", "valid_placement")
    }
    score = vote(check["joint_pass"] for check in checks)
    agreed = [
        output["alpha_material"].split("+")
        for output, check in zip(outputs, checks, strict=True)
        if check["joint_pass"]
    ]
    # A second block may land late, but one that has been placed cannot go.
    impossible = {
        "two copies of one player's block": any(len(set(s)) < len(s) for s in agreed),
        "the winner of the race changes": any(
            not set(before) <= set(after) for before, after in pairwise(agreed)
        ),
    }
    flags = tuple(flag for flag, raised in impossible.items() if raised)
    result = {
        "status": "binary",
        "protocol": RACE_PROTOCOL,
        **questions,
        "questions": questions,
        "frame_checks": checks,
        "failure_reasons": dict(Counter(c["reason"] for c in checks if c["reason"] != "pass")),
        "impossible_states": list(flags),
    }
    parts = {**questions, "impossible_state": int(bool(flags))}
    return Score(score, 0 if flags else score, parts, details=result, flags=flags)


def score_checkpoints(case: MultiWorldCase, outputs: Outputs) -> Score:
    """By the case's suite. The answers stay in the details, as the evidence file lists them."""
    match case.suite.name:
        case "synchronization":
            score = synchronization(case.entry.operation, outputs)
        case "persistence":
            score = persistence(case.entry.operation, outputs)
        case "building":
            score = structural_coherence(outputs)
        case _:
            score = race(outputs)
    return replace(score, details={**score.details, "checks": as_checks(case.suite, outputs)})


def as_checks(suite: Suite, outputs: Outputs) -> list[Result]:
    pairs = zip(suite.checkpoints, outputs, strict=True)
    return [{"frame": frame, "output": output} for frame, output in pairs]
