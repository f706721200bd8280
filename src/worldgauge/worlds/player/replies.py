"""What the agent may answer, and the steps that each answer comes to."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from worldgauge.core.entries import Keyword
from worldgauge.judges.answers import Context, JsonAnswer
from worldgauge.judges.schemas import Schema
from worldgauge.worlds.navigation import KEYS
from worldgauge.worlds.player.steps import UNIT_MS, BadStep, Step, parse_key, parse_step

MOST_ACTIONS = 3
MOST_FOLLOW_UPS = 2
LONGEST_CORRECTION_UNITS = 4

_SHORTEST_CORRECTION_MS = 200
_LONGEST_WAIT_MS = 2000
_ACTION = re.compile(rf"(?:hold\((?P<key>{'|'.join(KEYS).lower()}),|wait\()(?P<ms>\d{{2,5}})ms\)")

_Items = Annotated[list[Any], BeforeValidator(lambda value: [] if value is None else value)]
_Ms = Annotated[float, BeforeValidator(lambda value: value or 0)]
_Flag = Annotated[bool, BeforeValidator(lambda value: value or False)]


def _menu(keys: Iterable[str], least: int, most: int) -> Schema:
    """The steps that the `local` agent chooses among."""
    steps = [f"hold({key.lower()},{units * UNIT_MS}ms)" for key in keys for units in (1, 2, 4)]
    return {"type": "array", "items": {"enum": steps}, "minItems": least, "maxItems": most}


class Ready(JsonAnswer):
    ready: bool


class Decision(JsonAnswer):
    """`agent_only`: the next few actions, or that the objective is met."""

    status: Annotated[Literal["continue", "done"], BeforeValidator(str.lower)] = "continue"
    actions: _Items = []  # noqa: RUF012

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if not self.steps() and self.status == "continue":
            raise ValueError("give at least one action, or the status done")
        return self

    def steps(self) -> list[Step]:
        steps = []
        for action in self.actions[:MOST_ACTIONS]:
            if not (read := _ACTION.fullmatch("".join(str(action).lower().split()))):
                raise ValueError(f"{action!r} is neither hold(KEY,Nms) with one key nor wait(Nms)")
            keys = (parse_key(read["key"]),) if read["key"] else ()
            steps.append(Step(keys, min(max(int(read["ms"]), 100), 10_000)))
        return steps

    @classmethod
    def narrow(cls, context: Context) -> dict[str, Schema]:
        return {"actions": _menu(KEYS, 1, MOST_ACTIONS)}


class HoldVerdict(JsonAnswer):
    """While keys are down: keep, stop or extend. It is terse because the world does not wait."""

    a: Keyword
    ms: _Ms = 0
    skip: _Flag = False
    next: _Items = []  # noqa: RUF012

    @property
    def decision(self) -> str:
        return {"s": "s", "stop": "s", "e": "e", "extend": "e"}.get(self.a, "k")

    @property
    def skips(self) -> bool:
        return self.skip and self.decision == "s"

    def extension_ms(self, most: int) -> int:
        return min(max(round(self.ms), 0), most) if self.decision == "e" else 0

    def follow_ups(self, unit_ms: int) -> list[Step]:
        return corrections(self.next[:MOST_FOLLOW_UPS], unit_ms)

    @classmethod
    def narrow(cls, context: Context) -> dict[str, Schema]:
        return {"a": {"enum": ["keep", "stop", "extend"]}, "ms": {"enum": [0, 600, 1200, 2400]}}


class StepReview(JsonAnswer):
    skip_remaining_phase: _Flag = False
    extend_current_hold_ms: _Ms = 0
    correction_steps: _Items

    @classmethod
    def narrow(cls, context: Context) -> dict[str, Schema]:
        return {"correction_steps": _menu(KEYS, 0, MOST_ACTIONS)}


class ClosingCheck(JsonAnswer):
    """The first frame against the latest. The context has the `keys` that may mend the view."""

    needs_more_turn: _Flag = False
    correction_steps: _Items = []  # noqa: RUF012

    @property
    def is_satisfied(self) -> bool:
        raise NotImplementedError

    @classmethod
    def narrow(cls, context: Context) -> dict[str, Schema]:
        return {"correction_steps": _menu(context.get("keys", KEYS), 0, 4)}


class SpinCheck(ClosingCheck):
    closed_loop_ok: bool

    @property
    def is_satisfied(self) -> bool:
        return self.closed_loop_ok and not self.needs_more_turn


class OrientationCheck(ClosingCheck):
    final_orientation_ok: bool
    needs_position_correction: _Flag = False

    @property
    def is_satisfied(self) -> bool:
        wants_more = self.needs_more_turn or self.needs_position_correction
        return self.final_orientation_ok and not wants_more


def corrections(items: Iterable[Any], unit_ms: int) -> list[Step]:
    """Small steps from `left*2`, `["up", 300]` or `hold(w,900ms)`. Others are not played."""
    steps = []
    for item in items:
        is_pair = isinstance(item, list) and len(item) == 2
        with suppress(BadStep):
            step = parse_step("{}*{}ms".format(*item) if is_pair else str(item), unit_ms)
            longest = LONGEST_CORRECTION_UNITS * unit_ms if step.keys else _LONGEST_WAIT_MS
            ms = max(min(step.total_ms, longest), _SHORTEST_CORRECTION_MS)
            steps.append(Step(step.keys, ms))
    return steps
