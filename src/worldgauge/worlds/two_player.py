"""A world that two players share. Its adapter needs the one method of `TwoPlayerWorld`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from worldgauge.core.arrays import Frame
from worldgauge.perception.anchored.blockmap import BlockMap
from worldgauge.perception.anchored.camera import Stance
from worldgauge.worlds.protocols import Footage


@dataclass(frozen=True)
class Episode:
    """One case. Each mapping has an entry for the player `alpha` and one for `bravo`."""

    actions: Mapping[str, Sequence[Mapping[str, Any]]]
    """A row for each frame: `forward`, `back`, `left`, `right`, `camera` and any other keys."""

    images: Mapping[str, Frame] = field(default_factory=dict)
    """The first frames."""

    fps: float = 20
    seed: int = 0
    case: str = ""
    scene: BlockMap | None = None
    stances: Mapping[str, Stance] = field(default_factory=dict)
    """The map and where the players start on it, if the dataset has them. They are for engines."""


class TwoPlayerWorld(Protocol):
    def for_two(self, episode: Episode) -> Mapping[str, Footage]:
        """Each player's view, with a frame for each row of their actions."""
