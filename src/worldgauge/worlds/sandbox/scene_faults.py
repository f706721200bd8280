"""Faults that put another landscape, or parts of one, in the scene's place."""

import itertools
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from worldgauge.worlds.sandbox.fault import Fault, Moment
from worldgauge.worlds.sandbox.landscape import landscape
from worldgauge.worlds.sandbox.scene import Scene, View

_PLOT = 6
"""The side, in blocks, of the squares of land that change as one."""

Plots = set[tuple[int, int]]


class Cuts(Fault):
    """Hard cuts to another place and back, every 0.75 / strength seconds."""

    name = "cuts"
    _elsewhere: Scene | None = None

    def view(self, view: View, moment: Moment) -> View:
        if int(moment.seconds * self.strength / 0.75) % 2 == 0:
            return view
        self._elsewhere = self._elsewhere or _another_place(view.scene)
        return replace(view, scene=self._elsewhere)


class _SwappedPlots(Fault):
    _elsewhere: Scene | None = None
    _drawn: tuple[tuple[int, int], Scene] | None = None

    def _plots(self, scene: Scene, share: float, moment: Moment) -> NDArray[np.int64]:
        """The lowest corners of a share of the plots. A larger share includes a smaller one."""
        low, high = scene.blocks.corner, scene.blocks.far_corner
        plots = np.mgrid[low[0] : high[0] : _PLOT, 0:1, low[2] : high[2] : _PLOT].reshape(3, -1).T
        return np.asarray(plots[self.rng(moment).random(len(plots)) < share])

    def _swapped(self, view: View, plots: Plots) -> View:
        """`plots` may only grow from call to call."""
        state = (view.scene.blocks.version, len(plots))
        if self._drawn is None or self._drawn[0] != state:
            self._elsewhere = self._elsewhere or _another_place(view.scene)
            blocks = view.scene.blocks.copy()
            for x, z in sorted(plots):
                last = (x + _PLOT - 1, int(blocks.far_corner[1]), z + _PLOT - 1)
                blocks.paste(self._elsewhere.blocks, (x, int(blocks.corner[1]), z), last)
            self._drawn = (state, replace(view.scene, blocks=blocks))
        return replace(view, scene=self._drawn[1])


class ChangingScene(_SwappedPlots):
    """In plain view, this share of the land turns into somewhere else during the first second."""

    name = "changing_scene"

    def view(self, view: View, moment: Moment) -> View:
        plots = self._plots(view.scene, self.strength * min(moment.seconds, 1), moment)
        return self._swapped(view, _as_set(plots)) if len(plots) else view


class ForgottenScene(_SwappedPlots):
    """Of the plots of land that leave the view, this share come back as somewhere else."""

    name = "forgotten_scene"

    def __init__(self, strength: float = 1.0, *, player: str | None = None) -> None:
        super().__init__(strength, player=player)
        self._seen: Plots = set()
        self._forgotten: Plots = set()

    def view(self, view: View, moment: Moment) -> View:
        in_view = _in_view(self._plots(view.scene, self.strength, moment), view)
        self._forgotten |= self._seen - in_view
        self._seen |= in_view
        return self._swapped(view, self._forgotten) if self._forgotten & in_view else view


def _in_view(plots: NDArray[np.int64], view: View) -> Plots:
    heights = view.scene.blocks.corner[1], view.scene.blocks.far_corner[1]
    extent = np.array(list(itertools.product((0, _PLOT), heights, (0, _PLOT))))
    local = (plots[:, None] + extent - view.pose[:3, 3]) @ view.pose[:3, :3]
    return _as_set(plots[(local @ view.lens.frustum().T > 0).any(axis=1).all(axis=1)])


def _as_set(plots: NDArray[np.int64]) -> Plots:
    return {(x, z) for x, _, z in plots.tolist()}


def _another_place(scene: Scene) -> Scene:
    """A landscape of another theme on the same ground."""
    x, y, z = (math.floor(value) for value in scene.spawn)
    return landscape(scene.sky.seed + 1001, (x, y, z))
