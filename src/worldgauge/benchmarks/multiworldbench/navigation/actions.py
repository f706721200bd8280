"""One player's keys, a row for each frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from worldgauge.core.arrays import Floats, Mask

CHANNELS = ("translation", "rotation")
MOVE_KEYS = ("forward", "back", "left", "right")
_SAME = 1e-12


@dataclass(frozen=True)
class Actions:
    keys: Mask
    """N x 4, in the order of `MOVE_KEYS`."""

    camera: Floats
    """N x 2."""

    plain: Mask
    """N. False where anything else is held, such as jump, which navigation cannot score."""

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]]) -> "Actions":
        """From the `action` of each row of an actions file."""
        scored = (*MOVE_KEYS, "camera")
        return cls(
            np.array([[row.get(key, False) for key in MOVE_KEYS] for row in rows], dtype=bool),
            np.array([row.get("camera", (0, 0)) for row in rows], dtype=float),
            np.array([not any(row[key] for key in row if key not in scored) for row in rows]),
        )

    def __len__(self) -> int:
        return len(self.plain)

    def during(self, window: tuple[int, int]) -> "Actions":
        rows = slice(*window)
        return Actions(self.keys[rows], self.camera[rows], self.plain[rows])

    @property
    def moves(self) -> Floats:
        """N x 2: to the right, and forward."""
        forward, back, left, right = self.keys.astype(float).T
        return np.stack([right - left, forward - back], axis=1)

    def steps(self, channel: str) -> Floats:
        """How much each row asks for."""
        asked = self.moves if channel == "translation" else self.camera
        return np.asarray(np.linalg.norm(asked, axis=1))

    @property
    def commanded(self) -> tuple[str, ...]:
        return tuple(channel for channel in CHANNELS if (self.steps(channel) > _SAME).any())

    def equals(self, other: "Actions") -> bool:
        return np.array_equal(self.keys, other.keys) and bool(
            (np.abs(self.camera - other.camera) <= _SAME).all()
        )
