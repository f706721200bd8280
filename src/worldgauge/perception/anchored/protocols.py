"""The kind of backbone that finds a building in a picture."""

from collections.abc import Sequence
from typing import Protocol

from worldgauge.core.arrays import Frame, Mask

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


class PromptedMasker(Protocol):
    def masks(self, frame: Frame, box: Box, point: tuple[int, int]) -> Sequence[tuple[Mask, float]]:
        """Candidates for the thing in `box` that `point` (x, y) lies on, each with a confidence.

        They have the frame's size, and come in any order.
        """
