"""An event with known odds: a dispenser drops one cube, in the colour of one of its tokens."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldgauge.core.arrays import Frame
from worldgauge.worlds.sandbox.camera import Lens, look_at, turn
from worldgauge.worlds.sandbox.entities import Box, Entity
from worldgauge.worlds.sandbox.landscape import landscape
from worldgauge.worlds.sandbox.materials import COLOURS
from worldgauge.worlds.sandbox.render import render
from worldgauge.worlds.sandbox.scene import Scene, View

FPS, FRAMES = 8, 9
_DISTANCE, _HOPPER_HEIGHT, _CUBE = 4.6, 3.3, 1.5
_FALL_SECONDS = 0.75


@dataclass(frozen=True)
class Dispenser:
    """Each token is equally likely to be drawn, and all of them show on the hopper's front."""

    tokens: tuple[str, ...]
    seed: int = 0
    lens: Lens = Lens(320, 320)  # noqa: RUF009

    @property
    def odds(self) -> dict[str, float]:
        return {colour: count / len(self.tokens) for colour, count in Counter(self.tokens).items()}

    def waiting(self) -> Frame:
        return self._picture(())

    def drop(self, colour: str, throw: int = 0) -> Iterator[Frame]:
        """One second of video. `throw` decides where the cube lands and how it spins."""
        generator = np.random.default_rng([self.seed, throw])
        side, spin = generator.uniform(-0.9, 0.9), generator.uniform(-70, 70)
        for index in range(FRAMES):
            progress = min(index / FPS / _FALL_SECONDS, 1)
            height = _HOPPER_HEIGHT + (_CUBE / 2 - _HOPPER_HEIGHT) * progress**2
            clear = progress**4
            centre = self._at(side * clear, height, _DISTANCE - 1.1 * clear)
            yield self._picture(
                (Box(centre, (_CUBE,) * 3, COLOURS[colour], turn(1, spin * clear)),)
            )

    @cached_property
    def _scene(self) -> Scene:
        return landscape(self.seed)

    def _at(self, x: float, y: float, z: float) -> tuple[float, float, float]:
        spawn = self._scene.spawn
        return spawn[0] + x, spawn[1] + y, spawn[2] + z

    def _picture(self, cubes: tuple[Box, ...]) -> Frame:
        grey, front = COLOURS["gray"], _DISTANCE - 0.9
        machine = [Box(self._at(0, _HOPPER_HEIGHT, _DISTANCE), (2.2, 1.6, 1.8), grey)]
        machine += [Box(self._at(x, 1.3, _DISTANCE + 0.7), (0.2, 2.6, 0.2), grey) for x in (-1, 1)]
        for x, colour in zip(np.linspace(0.6, -0.6, len(self.tokens)), self.tokens, strict=True):
            machine.append(
                Box(self._at(x, _HOPPER_HEIGHT, front), (0.22, 0.22, 0.1), COLOURS[colour])
            )
        pose = look_at(self._at(0, 2.1, -0.4), self._at(0, 1.7, _DISTANCE))
        entities = (Entity("dispenser", tuple(machine)), Entity("cube", cubes))
        return render(View(self._scene, pose, self.lens, entities)).rgb
