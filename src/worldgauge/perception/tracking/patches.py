"""Affine alignment of each track to the patch that it started from.

Frame-to-frame flow slides as a surface grows or shears, and the slide adds up. Aligning to the
first patch removes it, and the remaining mismatch shows when a point has been covered. This is
the inverse compositional method of Baker and Matthews, for all patches at once.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from worldgauge.core.arrays import Floats, Mask
from worldgauge.perception.tracking.features import Indices

RADIUS = 6
_STEPS = 3
_SHAPE_DAMPING = 0.02
"""A lone corner looks the same at any size, so the shape must move less readily than the place."""

_LEAST_CONTRAST = 1.2
"""The deviation, in grey levels, of a patch that holds more than banding and sensor noise."""

_LEAST_CORNER = 0.06
"""About the gradient energy along a patch's weak direction over that along its strong one."""

_Y, _X = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1)
_DISC = _X**2 + _Y**2 <= RADIUS**2 + 1
_GRID = np.stack([_X[_DISC], _Y[_DISC], np.ones(_DISC.sum())]).astype(np.float32)


@dataclass(frozen=True)
class Patches:
    looks: Floats
    """N x pixels, each with zero mean and unit norm."""

    solvers: Floats
    """N x 6 x pixels: turns a difference in looks into a step of the warp."""

    shapes: Floats
    """N x 2 x 2: how each patch was last seen stretched."""

    @classmethod
    def cut(cls, image: Floats, points: Floats) -> "Patches":
        shapes = np.tile(np.eye(2), (len(points), 1, 1))
        looks, norms = _normalised(_sample(image, points, shapes))
        slopes = [slope / norms for slope in _slopes(image, points, shapes)]
        jacobian = np.concatenate([slope[:, None] * _GRID for slope in slopes], axis=1)
        # Brightness and contrast are free, so a change that they can explain moves nothing.
        jacobian -= jacobian.mean(axis=2, keepdims=True)
        jacobian -= (jacobian @ looks[:, :, None]) * looks[:, None]
        hessian = (jacobian @ jacobian.mT).astype(np.float64)
        stiffness = _SHAPE_DAMPING * RADIUS**2 * (hessian[:, 2, 2] + hessian[:, 5, 5]) / 2
        hessian += stiffness[:, None, None] * np.diag([1, 1, 0, 1, 1, 0]) + 1e-6 * np.eye(6)
        return cls(looks, np.linalg.inv(hessian).astype(np.float32) @ jacobian, shapes)

    def __getitem__(self, chosen: Indices | Mask) -> "Patches":
        return Patches(self.looks[chosen], self.solvers[chosen], self.shapes[chosen])

    def __add__(self, other: "Patches") -> "Patches":
        return Patches(
            np.concatenate([self.looks, other.looks]),
            np.concatenate([self.solvers, other.solvers]),
            np.concatenate([self.shapes, other.shapes]),
        )

    def replace(self, chosen: Mask, other: "Patches") -> None:
        self.looks[chosen] = other.looks
        self.solvers[chosen] = other.solvers
        self.shapes[chosen] = other.shapes

    def align(self, image: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each patch's place and shape near `points`, and its correlation with the image there."""
        shapes = self.shapes
        for _ in range(_STEPS):
            seen, _ = _normalised(_sample(image, points, shapes))
            step = (self.solvers @ (seen - self.looks)[:, :, None]).reshape(-1, 2, 3)
            shapes = shapes - shapes @ np.clip(step[:, :, :2], -0.2, 0.2)
            points = points - (shapes @ np.clip(step[:, :, 2:], -2, 2))[:, :, 0]
        return points, shapes, np.einsum("np,np->n", seen, self.looks)

    def likeness(self, image: Floats, points: Floats) -> Floats:
        seen, _ = _normalised(_sample(image, points, self.shapes))
        return np.asarray(np.einsum("np,np->n", seen, self.looks))

    def stretch(self) -> Floats:
        """The largest factor by which each patch has grown or shrunk along any direction."""
        (a, b), (c, d) = self.shapes.transpose(1, 2, 0)
        even, uneven = np.hypot(a + d, b - c) / 2, np.hypot(a - d, b + c) / 2
        factor: Floats = np.maximum(even + uneven, 1 / np.maximum(even - uneven, 1e-6))
        return factor


def trackable(image: Floats, points: Floats) -> Mask:
    """Which patches hold real texture that fixes their place in both directions."""
    shapes = np.tile(np.eye(2), (len(points), 1, 1))
    across, down = _slopes(image, points, shapes)
    xx, xy, yy = ((a * b).sum(axis=1) for a, b in [(across, across), (across, down), (down, down)])
    cornered = xx * yy - xy**2 > _LEAST_CORNER * (xx + yy) ** 2
    return np.asarray(cornered & (_sample(image, points, shapes).std(axis=1) > _LEAST_CONTRAST))


def _slopes(image: Floats, points: Floats, shapes: Floats) -> list[Floats]:
    return [
        _sample(image, points + half, shapes) - _sample(image, points - half, shapes)
        for half in 0.5 * np.eye(2)
    ]


def _sample(image: Floats, points: Floats, shapes: Floats) -> Floats:
    if not len(points):
        return np.empty((0, _GRID.shape[1]), np.float32)
    warps = np.concatenate([shapes, points[:, :, None]], axis=2).astype(np.float32)
    x, y = warps[:, 0] @ _GRID, warps[:, 1] @ _GRID
    return np.asarray(
        cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.float32
    )


def _normalised(samples: Floats) -> tuple[Floats, Floats]:
    centred = samples - samples.mean(axis=1, keepdims=True)
    norms = np.sqrt(np.einsum("np,np->n", centred, centred))[:, None] + 1e-3
    return centred / norms, norms
