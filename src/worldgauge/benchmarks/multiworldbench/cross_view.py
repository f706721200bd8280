"""Cross-view motion: when one player steps aside, each sees the other shift the right way."""

import json
from collections.abc import Mapping

from worldgauge.benchmarks.multiworldbench.entries import CrossView
from worldgauge.benchmarks.multiworldbench.judged.answers import direction_word
from worldgauge.benchmarks.multiworldbench.suites import PLAYERS
from worldgauge.core.errors import InfrastructureFailure, ModelFailure
from worldgauge.engine.metric import Score

_STATUS = {"left": "valid", "right": "valid", "stationary": "valid", "unclear": "visual_unclear"}


def direction_in(reply: str) -> object:
    """What a reply that the reference's judge gave says, if it can be read."""
    try:
        return json.loads(reply[reply.index("{") : reply.rindex("}") + 1]).get("direction")
    except (ValueError, RecursionError):
        return None


def cross_view_motion(case: CrossView, directions: Mapping[str, object], corrected: bool) -> Score:
    """`directions` are by player's letter. Under the corrected rules, a lost player scores 0."""
    # The two face each other, so both see the other go the way opposite to the key.
    expected = "right" if case.control == "left" else "left"
    judgments, scores = {}, {}
    for role, letter in PLAYERS.items():
        word = str(direction_word(directions.get(letter)))
        status = _STATUS.get(word, "format_error")
        scores[role] = int(word == expected) if status == "valid" else None
        judgments[letter] = {
            "observed_direction": word if word in _STATUS else None,
            "direction_parse_status": status,
            "expected_direction": expected,
            "score": scores[role],
        }
    actor, observer = scores[case.actor_role], scores[case.observer_role]
    result = {"actor_score": actor, "observer_score": observer, "judgments": judgments}
    if actor is not None and observer is not None:
        return Score(actor * observer, details=result)
    if any(judgment["observed_direction"] is None for judgment in judgments.values()):
        raise InfrastructureFailure("the judge's reply names no direction", result)
    if corrected:
        return Score(0.0, details=result, flags=("the other player cannot be found",))
    raise ModelFailure("the judge cannot find the other player in both frames", result)
