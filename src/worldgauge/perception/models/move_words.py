"""Grades a measured camera move against the film terms in an instruction, without a judge."""

import re
from dataclasses import dataclass

import numpy as np

from worldgauge.core.arrays import Floats
from worldgauge.core.backbones import Loading
from worldgauge.perception.story_protocols import CameraMove

RIGHT, FORWARD, DOWN, ROLL, TILT_DOWN, PAN_RIGHT = range(6)
_TRAVEL, _TURN = [RIGHT, FORWARD, DOWN], [ROLL, TILT_DOWN, PAN_RIGHT]


@dataclass(frozen=True)
class Wish:
    axes: tuple[int, ...]
    """Any one of them will do."""

    sign: int = 0
    """0 for either way."""

    may_turn: bool = False
    """Whether the move brings a turn with it, as following or circling someone does."""


_FILLER = r"(?:[ -](?:slow(?:ly)?|quickly|gently|slightly|shot|to|towards?|the|from \w+))*[ -]"
_PAN, _TILT = r"pan(?:s|ning|ned)?", r"tilt(?:s|ing)?"
_DOLLY = r"doll(?:y|ies|ying)|track(?:s|ing)?|truck(?:s|ing)?|mov(?:e|es|ing)|slid(?:e|es|ing)"
_PUSH, _PULL, _ZOOM = r"push(?:es|ing)?", r"pull(?:s|ing)?", r"zoom(?:s|ing)?"
_CRANE = r"cran(?:e|es|ing)|boom(?:s|ing)?|pedestal|jib"

_DIRECTED = (
    (_PAN, "right", "left", PAN_RIGHT),
    (f"{_TILT}|{_PAN}", "down", "up", TILT_DOWN),
    (_DOLLY, "right", "left", RIGHT),
    (f"{_DOLLY}|{_PUSH}|{_PULL}|{_ZOOM}", "in|into|forward|closer", "out|back|away", FORWARD),
    (f"{_CRANE}|{_DOLLY}", "down", "up", DOWN),
)
_WITH_DIRECTION = tuple(
    (rf"(?:{verbs}){_FILLER}(?:{way})(?:wards?)?", Wish((axis,), sign))
    for verbs, positive, negative, axis in _DIRECTED
    for way, sign in ((positive, 1), (negative, -1))
)
_BARE = (
    (_PUSH, Wish((FORWARD,), 1)),
    (f"{_PULL}|pullback", Wish((FORWARD,), -1)),
    (_ZOOM, Wish((FORWARD,))),
    (_PAN, Wish((PAN_RIGHT,))),
    (_TILT, Wish((TILT_DOWN,))),
    (_CRANE, Wish((DOWN,), may_turn=True)),
    (r"camera rolls?|roll(?:ing)? shot", Wish((ROLL,))),
    (r"orbit(?:s|ing)?|arc(?:s|ing)?|circl(?:es|ing)", Wish((RIGHT,), may_turn=True)),
    (
        r"doll(?:y|ies)|track(?:s|ing)?|follow(?:s|ing)?",
        Wish((*_TRAVEL, PAN_RIGHT), may_turn=True),
    ),
)
_STILL = r"\b(?:static|fixed|stationary|locked)\b"


def wishes(instruction: str) -> list[Wish]:
    """The moves that it names. None at all means a still camera."""
    text, found = " ".join(instruction.lower().split()), []
    # A still shot's line may go on to say that someone pushes a cart or follows a dog.
    for pattern, wish in _WITH_DIRECTION + (() if re.search(_STILL, text) else _BARE):
        text, count = re.subn(rf"\b(?:{pattern})\b", "|", text)
        if count and wish not in found:
            found.append(wish)
    return found


class MoveWords:
    def __init__(self, _loading: Loading) -> None:
        pass

    def grade(self, instruction: str, move: CameraMove) -> int:
        amounts = np.array([*move.travel, *move.turn])
        wanted = wishes(instruction)
        if not wanted:
            largest = np.abs(amounts).max()
            return 5 if largest <= 1 else 3 if largest <= 2 else 1
        unasked = np.abs(amounts)
        for wish in wanted:
            unasked[[*wish.axes, *(_TURN if wish.may_turn else ())]] = 0
        return round(float(np.mean([_grade(wish, amounts, unasked) for wish in wanted])))


def _grade(wish: Wish, amounts: Floats, unasked: Floats) -> int:
    axis = max(wish.axes, key=lambda axis: abs(amounts[axis]))
    amount = amounts[axis] * wish.sign if wish.sign else abs(amounts[axis])
    if amount < -1:
        return 0
    if amount <= 1:
        return 1 if unasked.max() > 1 else 0
    alike, others = (_TRAVEL, _TURN) if axis in _TRAVEL else (_TURN, _TRAVEL)
    if unasked[alike].max() > amount:
        return 2 if unasked[alike].max() > 2 * amount else 3
    return 4 if unasked[others].max() > 1 or unasked[alike].max() > max(1, amount / 2) else 5
