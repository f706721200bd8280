"""Navigation actions, as the scorer reads them."""

import re

import numpy as np

from worldgauge.core.arrays import Floats

MOVES = {"W": (0, 0, 1), "S": (0, 0, -1), "A": (-1, 0, 0), "D": (1, 0, 0)}
TURNS = {"right": (0, 1, 0), "left": (0, -1, 0), "up": (1, 0, 0), "down": (-1, 0, 0)}
"""Directions and right-handed axes in the camera's frame: x right, y down, z forward."""

_PAIRS = (("W", "S"), ("A", "D"), ("left", "right"), ("up", "down"))
OPPOSITE = dict(_PAIRS) | {second: first for first, second in _PAIRS}

_ALIASES = {
    "forward": "W",
    "backward": "S",
    **{key.lower(): key for key in (*MOVES, *TURNS)},
    **{f"{prefix}_{turn}": turn for prefix in ("cam", "look") for turn in TURNS},
    **{f"yaw_{turn}": turn for turn in ("left", "right")},
    **{f"pitch_{turn}": turn for turn in ("up", "down")},
}


def keys_of(action: str) -> list[str]:
    tokens = (token.strip() for token in re.split(r"[+,]", action))
    return sorted(_ALIASES.get(token.lower(), token) for token in tokens)


def canonical(action: str) -> str:
    return "+".join(keys_of(action))


def direction(keys: list[str], table: dict[str, tuple[int, int, int]]) -> Floats:
    """The unit sum of the keys' vectors in `MOVES` or `TURNS`; zero if they have none or cancel."""
    total = np.sum([table.get(key, (0, 0, 0)) for key in set(keys)], axis=0, dtype=float)
    return np.asarray(total / max(float(np.linalg.norm(total)), 1.0))
