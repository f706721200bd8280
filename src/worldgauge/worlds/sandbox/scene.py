"""A place, a view of it, and the picture that results."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from worldgauge.worlds.sandbox.blocks import Blocks
from worldgauge.worlds.sandbox.camera import Lens, Pose
from worldgauge.worlds.sandbox.entities import Entity
from worldgauge.worlds.sandbox.sky import Sky


@dataclass(eq=False)
class Scene:
    blocks: Blocks
    spawn: tuple[float, float, float] = (0.5, 0.0, 0.5)
    """Where a player's feet start."""
    sky: Sky = field(default_factory=Sky)
    description: str = "a world of blocks"
    landmarks: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    """The middle of each landmark's base, by a description such as "a brick tower"."""


@dataclass(frozen=True, eq=False)
class View:
    """Everything that decides one picture."""

    scene: Scene
    pose: Pose
    lens: Lens = field(default_factory=Lens)
    entities: tuple[Entity, ...] = ()


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture with the truth about it."""

    rgb: NDArray[np.uint8]
    """(H, W, 3)."""
    depth: NDArray[np.float32]
    """(H, W), in blocks along the camera's z axis; infinite for the sky."""
    labels: NDArray[np.uint8]
    """(H, W): 0 for scenery, i + 1 for `names[i]`."""
    names: tuple[str, ...]
    pose: Pose

    def mask(self, name: str) -> NDArray[np.bool_]:
        """The pixels that show an entity; none if it is hidden or absent."""
        if name not in self.names:
            return np.zeros(self.labels.shape, dtype=bool)
        return np.asarray(self.labels == self.names.index(name) + 1)
