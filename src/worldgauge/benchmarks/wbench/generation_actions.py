"""A case's turns as the actions that worlds take."""

from dataclasses import replace

from worldgauge.benchmarks.wbench.case import Turn, WBenchCase
from worldgauge.core.errors import SetupError
from worldgauge.worlds.navigation import Action, Perspective, read_keys

_PUBLISHED_TOKENS = frozenset({*"WSAD←→↑↓", "left", "right", "up", "down", "stop"})
_SWITCHES = {
    "fp_to_tp": "The view leaves the subject's eyes and draws back, until the subject is seen "
    "from behind in third person.",
    "tp_to_fp": "The view closes in on the subject from behind, until the scene is seen through "
    "the subject's own eyes in first person.",
}


def read_action(token: str, seconds: float, *, corrected: bool = False) -> Action | None:
    """None where WBench's adapters read no intent, as in a sentence or an alias like `forward`."""
    if not corrected and any(part.strip() not in _PUBLISHED_TOKENS for part in token.split("+")):
        return None
    try:
        return Action(read_keys(token), seconds, label=token)
    except SetupError:
        return None


def actions_of(
    case: WBenchCase, perspective: Perspective, seconds: float | None, *, corrected: bool
) -> tuple[Action, ...]:
    """One for each turn. `seconds` overrides the turns' own lengths."""
    actions = []
    for turn in case.turns:
        token, length = turn.action or turn.action_key, seconds or turn.seconds
        action = read_action(token, length, corrected=corrected) or Action((), length)
        actions.append(replace(action, text=_words(turn, token, perspective)))
        if turn.type == "perspective_switch" and corrected:
            perspective = _perspective_after(token, perspective)
    return tuple(actions)


def _words(turn: Turn, token: str, perspective: Perspective) -> str:
    if turn.type == "perspective_switch":
        return _SWITCHES.get(token, token)
    if turn.type in ("event_edit", "subject_action"):
        return token or turn.prompt
    if action := read_action(token, turn.seconds, corrected=True):
        return action.sentence(perspective)
    return f"The camera makes this move: {token}." if turn.type == "navigation" else token


def _perspective_after(switch: str, perspective: Perspective) -> Perspective:
    ends: dict[str, Perspective] = {"_to_tp": "third_person", "_to_fp": "first_person"}
    return next((view for end, view in ends.items() if end in switch), perspective)
