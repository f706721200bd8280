"""Things that move freely among the blocks: coloured boxes, and characters made of them."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldgauge.worlds.sandbox.camera import Vector, turn
from worldgauge.worlds.sandbox.materials import COLOURS, Colour


@dataclass(frozen=True, eq=False)
class Box:
    """A cuboid at any position and angle. `colour` tints the material's texture."""

    centre: Vector | tuple[float, float, float]
    size: tuple[float, float, float] = (1.0, 1.0, 1.0)
    colour: Colour = (255, 255, 255)
    rotation: NDArray[np.float64] = field(default_factory=lambda: np.eye(3))
    material: str = "plain"

    def moved(self, offset: ArrayLike, rotation: NDArray[np.float64] | None = None) -> "Box":
        """Rotated about the origin, then shifted."""
        rotation = np.eye(3) if rotation is None else rotation
        centre = rotation @ self.centre + np.asarray(offset)
        return replace(self, centre=centre, rotation=rotation @ self.rotation)


@dataclass(frozen=True, eq=False)
class Entity:
    """Boxes that share a name, under which each frame holds their mask."""

    name: str
    boxes: tuple[Box, ...]


@dataclass(frozen=True)
class Look:
    """A character's appearance."""

    shirt: Colour = COLOURS["red"]
    trousers: Colour = (44, 58, 112)
    skin: Colour = (236, 184, 144)
    hair: Colour = (84, 52, 30)
    hat: Colour | None = None
    backpack: Colour | None = COLOURS["yellow"]
    description: str = "a blocky walker in a red shirt and blue trousers, with a yellow backpack"


LOOKS = (
    Look(),
    Look(
        COLOURS["blue"],
        COLOURS["white"],
        (150, 100, 68),
        COLOURS["black"],
        COLOURS["orange"],
        None,
        "a blocky walker in a blue shirt and white trousers, with an orange hat",
    ),
    Look(
        COLOURS["purple"],
        COLOURS["black"],
        (244, 208, 176),
        (240, 210, 96),
        None,
        COLOURS["cyan"],
        "a blond blocky walker in a purple shirt and black trousers, with a cyan backpack",
    ),
    Look(
        COLOURS["white"],
        COLOURS["brown"],
        (196, 142, 100),
        (170, 62, 30),
        COLOURS["green"],
        COLOURS["magenta"],
        "a blocky walker in a white shirt and brown trousers, with a green hat",
    ),
)


def character(
    name: str, look: Look, feet: ArrayLike, yaw_deg: float = 0.0, swing_deg: float = 0.0
) -> Entity:
    """A figure 1.8 blocks tall that faces along `yaw_deg`, its limbs swung by `swing_deg`."""
    boxes = [
        Box((0, 1.03, 0), (0.52, 0.66, 0.28), look.shirt),
        Box((0, 1.57, 0), (0.42, 0.42, 0.42), look.skin),
        Box((0, 1.655, -0.04), (0.46, 0.31, 0.42), look.hair),
        Box((0, 1.45, 0.21), (0.14, 0.035, 0.02), (150, 70, 64)),
    ]
    for side in (-1, 1):
        leg = Box((0, -0.35, 0), (0.24, 0.7, 0.26), look.trousers)
        sleeve = Box((0, -0.16, 0), (0.2, 0.44, 0.24), look.shirt)
        hand = Box((0, -0.49, 0), (0.17, 0.22, 0.2), look.skin)
        shoulder, back_swing = (0.365 * side, 1.29, 0), turn(0, -side * swing_deg)
        boxes += [
            leg.moved((0.13 * side, 0.7, 0), turn(0, side * swing_deg)),
            sleeve.moved(shoulder, back_swing),
            hand.moved(shoulder, back_swing),
            Box((0.1 * side, 1.6, 0.21), (0.07, 0.08, 0.02), (30, 30, 44)),
        ]
    if look.hat is not None:
        boxes.append(Box((0, 1.79, 0), (0.7, 0.06, 0.7), look.hat))
        boxes.append(Box((0, 1.9, 0), (0.42, 0.18, 0.42), look.hat))
    if look.backpack is not None:
        boxes.append(Box((0, 1.06, -0.23), (0.36, 0.44, 0.18), look.backpack))
    facing = turn(1, yaw_deg)
    return Entity(name, tuple(box.moved(feet, facing) for box in boxes))


def limb_swing(distance_walked: float) -> float:
    """The `swing_deg` of a character that has walked so far."""
    return 32 * math.sin(distance_walked * 4.2)
