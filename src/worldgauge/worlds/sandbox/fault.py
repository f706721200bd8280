"""The hooks through which a fault spoils a session."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from worldgauge.core.errors import SetupError
from worldgauge.worlds.sandbox.player import Control
from worldgauge.worlds.sandbox.scene import Frame, View


@dataclass(frozen=True)
class Moment:
    """When, and for whom, a hook is called."""

    index: int
    """Frames since the session began."""
    fps: float
    seed: int
    player: str
    controls: Mapping[str, Control]
    """What every player was last told to do, before any fault."""

    @property
    def seconds(self) -> float:
        return self.index / self.fps


class Fault:
    """One way for a world model to be wrong. Override the hooks that it needs.

    Each player gets a copy of their own, so a fault may keep state on `self`. Strength 0 must
    change nothing, and sessions leave such a fault out.
    """

    name: ClassVar[str]

    def __init__(self, strength: float = 1.0, *, player: str | None = None) -> None:
        """`player` confines the fault to one player's view and keys."""
        if not 0 <= strength <= 1:
            raise SetupError(f"The strength of {self.name} must be 0 to 1, not {strength}.")
        self.strength = strength
        self.player = player

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.strength:g}, player={self.player!r})"

    def pace(self, moment: Moment) -> float:
        """The share of this frame's time that passes in the world."""
        return 1.0

    def control(self, control: Control, moment: Moment) -> Control:
        """Change what the player does."""
        return control

    def view(self, view: View, moment: Moment) -> View:
        """Change what is drawn, without changing the world: return a modified copy."""
        return view

    def frame(self, frame: Frame, moment: Moment) -> Frame:
        """Change the finished picture: return a modified copy."""
        return frame

    def rng(self, moment: Moment, *draw: int) -> np.random.Generator:
        """The same numbers at every strength, so that a stronger fault contains a weaker one."""
        owner = zlib.crc32(f"{self.name} {moment.player}".encode())
        return np.random.default_rng([moment.seed, owner, *draw])
