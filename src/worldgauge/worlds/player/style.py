"""How a world is played: pacing, what the agent may change, and budgets. All of it is `--set`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from worldgauge.worlds.player.steps import LONGEST_MS, UNIT_MS

_Ms = Annotated[int, Field(ge=0, le=LONGEST_MS)]
_Count = Annotated[int, Field(ge=0)]
_Positive = Annotated[float, Field(gt=0)]


class PlayStyle(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # The plan's timing.
    unit_ms: Annotated[int, Field(ge=50, le=10_000)] = UNIT_MS
    """How long one count lasts. A correction lasts four at most."""
    reads_action: bool = False
    """Take the plan from the counts of `action`, not from the dataset's timed steps."""
    merges_repeats: bool = False
    hold_scale: Annotated[float, Field(gt=0, le=100)] = 1.0
    turn_extra_ms: _Ms = 0
    spin_extra_ms: _Ms = 0
    idle_seconds: Annotated[float, Field(gt=0, le=LONGEST_MS / 1000)] = 60
    """The length of a task that only watches."""

    # Budgets.
    max_steps: Annotated[int, Field(ge=1)] = 40
    """How many steps the agent may choose. The plan's own do not count."""
    max_decisions: Annotated[int, Field(ge=1)] | None = None
    max_seconds: _Positive | None = None

    # agent_only.
    runs_final_actions: bool = True
    """Whether actions that come with `done` are played."""
    picture_width: Annotated[int, Field(ge=64)] = 768
    picture_quality: Annotated[int, Field(ge=1, le=100)] = 55

    # preset_agent: during a hold.
    hold_checks: _Count = 20
    check_spacing_ms: Annotated[int, Field(ge=50)] = 900
    check_spacing_share: Annotated[float, Field(ge=0, le=1)] = 1 / 16
    """Checks of a long hold lie at least this share of it apart."""
    checks_turns: bool = True
    can_stop_spins: bool = True
    shortest_hold_ms: _Ms = 600
    longest_extension_ms: _Ms = 2400
    total_extension_ms: _Ms = 2400
    in_doubt: Literal["keep", "extend"] = "keep"
    turn_fix_ms: _Ms = 0
    """If set, what follows a hold can only be distinct turns of this length."""

    # preset_agent: after a step, and at the end.
    step_checks: Literal["every", "long", "none"] = "every"
    """`long` asks after holds of 2 s or more that were not stopped, and may extend them."""
    closing_rounds: _Count = 2
    closing_cue: Literal["any", "after_turn"] = "any"

    @classmethod
    def for_world(cls, name: str, chosen: "PlayStyle | None" = None) -> Self:
        """What PlayWorld does on the site of that name, wherever the user chose nothing else."""
        own = chosen.model_dump(include=set(cls.model_fields), exclude_unset=True) if chosen else {}
        return cls.model_validate({**SITES.get(name, {}), **own})


SITES: Mapping[str, Mapping[str, Any]] = {
    "happyoyster": {
        "hold_scale": 650 / 450,
        "merges_repeats": True,
        "spin_extra_ms": 1300,
        "max_steps": 32,
        "max_decisions": 16,
        "max_seconds": 42,
        "hold_checks": 1,
        "check_spacing_share": 1 / 3,
        "can_stop_spins": False,
        "step_checks": "long",
        "closing_cue": "after_turn",
    },
    "hyworld2": {
        "unit_ms": 1500,
        "reads_action": True,
        "turn_extra_ms": 1500,
        "max_decisions": 16,
        "runs_final_actions": False,
        "picture_width": 640,
        "picture_quality": 45,
        "hold_checks": 3,
        "check_spacing_ms": 1500,
        "check_spacing_share": 1 / 3,
        "checks_turns": False,
        "shortest_hold_ms": 1000,
        "longest_extension_ms": 5000,
        "total_extension_ms": 10_000,
        "in_doubt": "extend",
        "turn_fix_ms": 1000,
        "step_checks": "none",
        "closing_rounds": 0,
    },
}
"""Where they differ from Genie 3, whose way is the default."""
