"""What the player is asked to do, and the plan for it at a world's pace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from worldgauge.worlds.player.steps import Step, parse_action, parse_steps
from worldgauge.worlds.player.style import PlayStyle

_SPIN_CUE = re.compile(r"360|\brotat|\bspin", re.IGNORECASE)
_DIRECTION_CUE = re.compile(r"original (\w+ )?(direction|orientation)", re.IGNORECASE)
_VIEW_CUE = re.compile(r"(original|starting) view|starting position", re.IGNORECASE)
_MOTION_VERB = re.compile(
    r"\s+(?:is|are|keeps?|continues?|starts?|begins?|walks?|runs?|moves?|goes|go|steps?|turns?|"
    r"rides?|drives?|flies|fly|swims?|climbs?|jumps?|crawls?|wades?|trots?|rolls?|sails?|heads?|"
    r"approach(?:es)?|enters?|cross(?:es)?|push(?:es)?|advances?|travels?|skates?|skis?)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mission:
    objective: str
    caption: str = ""
    third_person: bool = False
    steps: tuple[str, ...] = ()
    action: str = ""
    """The plan in its two spellings. Either may be empty."""

    presses_on: bool = False
    """Whether the task is to meet an obstacle, so that the agent must not avoid it."""

    in_sight: bool = False
    """Whether it tests what happens in plain view."""

    @property
    def character(self) -> str:
        """The objective's subject: what comes before its first verb of motion."""
        verb = _MOTION_VERB.search(self.objective) if self.third_person else None
        return self.objective[: verb.start()] if verb else ""

    @property
    def only_watches(self) -> bool:
        if self.objective.strip(" .!").casefold() == "wait and observe":
            return True
        written = self.steps or self.action.split("->")
        return self.in_sight and all(re.match(r"\s*(wait|$)", s, re.IGNORECASE) for s in written)

    def is_spin(self, plan: Sequence[Step]) -> bool:
        keys = {key for step in plan for key in step.keys}
        return bool(keys) and keys <= {"left", "right"} and bool(_SPIN_CUE.search(self.objective))

    def faces_back(self, plan: Sequence[Step], style: PlayStyle) -> bool:
        """Whether it should end facing the way it began."""
        names_direction = bool(_DIRECTION_CUE.search(self.objective))
        if style.closing_cue == "after_turn":
            return names_direction and bool(plan) and plan[-1].turns
        return names_direction or bool(_VIEW_CUE.search(self.objective))

    def plan(self, style: PlayStyle) -> tuple[Step, ...]:
        """Raises `BadStep`."""
        if self.only_watches:
            return (Step((), round(style.idle_seconds * 1000)),)
        counted = bool(self.action) and (style.reads_action or not self.steps)
        if counted:
            steps = parse_action(self.action, style.unit_ms)
        else:
            steps = parse_steps(self.steps, style.unit_ms)
        plan = [_paced(s.merged() if counted or style.merges_repeats else s, style) for s in steps]
        if self.is_spin(plan):
            last = max(index for index, step in enumerate(plan) if step.keys)
            plan[last] = replace(plan[last], ms=plan[last].ms + style.spin_extra_ms)
        return tuple(plan)


def _paced(step: Step, style: PlayStyle) -> Step:
    if not step.keys:
        return step
    ms = max(1, round(step.ms * style.hold_scale))
    return replace(step, ms=ms + style.turn_extra_ms * step.turns)
