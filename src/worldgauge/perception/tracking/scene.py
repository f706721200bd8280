"""Cameras, points and observations, and how a point lands in a camera.

A point is a pixel of its host camera and an inverse depth. That form holds for points at infinity
and for points whose depth nothing has shown yet, so turning on the spot needs no special start.
Pixels are measured from the image's centre.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from worldgauge.core.arrays import Floats, Mask
from worldgauge.perception.tracking.features import Indices

SCENE_DEPTH = 5.0
"""The median depth of the tracked scenery, in the units of a path: about metres in a room."""

_USUAL_FIELD_OF_VIEW = np.radians(70)
"""Along the longer side. It stands where the camera never turns, as nothing then shows the lens."""


@dataclass(frozen=True)
class Lens:
    focal: float
    radius: float
    """Half of the image's diagonal."""

    distortion: float = 0.0
    """The share by which a pixel in the image's corner must move outward to suit a pinhole."""

    @classmethod
    def usual(cls, size: tuple[int, int]) -> "Lens":
        return cls(max(size) / 2 / np.tan(_USUAL_FIELD_OF_VIEW / 2), np.hypot(*size) / 2)

    def matrix(self, size: tuple[int, int], resized: tuple[int, int]) -> Floats:
        """The intrinsics, once the image of this `size` has been resized."""
        matrix = np.diag([*(self.focal * np.divide(resized, size)), 1.0])
        matrix[:2, 2] = np.subtract(resized, 1) / 2
        return matrix

    def bulge(self, pixels: Floats) -> Floats:
        """How far each pixel moves for one unit of distortion."""
        return pixels * ((pixels[:, :1] ** 2 + pixels[:, 1:] ** 2) / self.radius**2)

    def straighten(self, pixels: Floats) -> Floats:
        return pixels + self.distortion * self.bulge(pixels) if self.distortion else pixels

    def rays(self, pixels: Floats) -> Floats:
        """N x 3, with z = 1."""
        return np.column_stack([self.straighten(pixels) / self.focal, np.ones(len(pixels))])


@dataclass(frozen=True)
class Poses:
    rotations: Floats
    """N x 3 x 3, camera to world."""

    centres: Floats

    @classmethod
    def at_origin(cls, count: int) -> "Poses":
        return cls(np.tile(np.eye(3), (count, 1, 1)), np.zeros((count, 3)))

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, chosen: Indices | slice) -> "Poses":
        return Poses(self.rotations[chosen], self.centres[chosen])

    def __setitem__(self, chosen: Indices | slice, poses: "Poses") -> None:
        self.rotations[chosen], self.centres[chosen] = poses.rotations, poses.centres

    def between(self, before: Indices, after: Indices, shares: Floats) -> "Poses":
        """The poses that lie these shares of the way from each pose `before` to each `after`."""
        turns = self.rotations[after] @ self.rotations[before].mT
        steps = np.hstack(
            [[rotation_vector(turn) for turn in turns], self.centres[after] - self.centres[before]]
        )
        return self[before].stepped(shares[:, None] * steps)

    def at(self, known: Indices, wanted: Indices) -> "Poses":
        """The `wanted` poses, interpolated from the `known` ones, which must surround them."""
        before = known[np.searchsorted(known, wanted, side="right") - 1]
        after = known[np.searchsorted(known, wanted)]
        return self.between(before, after, (wanted - before) / np.maximum(after - before, 1))

    def stepped(self, steps: Floats) -> "Poses":
        """Moved by N x 6 steps in world axes: a rotation vector, then a shift."""
        turns = np.array([rotation_from(step) for step in steps[:, :3]])
        return Poses(turns @ self.rotations, self.centres + steps[:, 3:])


def rotation_from(vector: Floats) -> Floats:
    return np.asarray(cv2.Rodrigues(np.asarray(vector, np.float64))[0], np.float64)


def rotation_vector(rotation: Floats) -> Floats:
    return np.asarray(cv2.Rodrigues(np.asarray(rotation, np.float64))[0], np.float64).ravel()


@dataclass(frozen=True)
class Points:
    hosts: Indices
    """Never falling."""

    pixels: Floats
    inverse_depths: Floats


@dataclass(frozen=True)
class Observations:
    points: Indices
    cameras: Indices
    """Always later than the point's host."""

    pixels: Floats

    def __getitem__(self, chosen: Indices | Mask) -> "Observations":
        return Observations(self.points[chosen], self.cameras[chosen], self.pixels[chosen])


@dataclass(frozen=True)
class Scene:
    lens: Lens
    poses: Poses
    points: Points
    observations: Observations

    def with_depths(self, inverse_depths: Floats) -> "Scene":
        return replace(self, points=replace(self.points, inverse_depths=inverse_depths))


class Projection:
    """Every observed point as its camera sees it. Arrays have the observations on the last axis."""

    def __init__(self, scene: Scene) -> None:
        lens, poses, points, seen = scene.lens, scene.poses, scene.points, scene.observations
        hosts = points.hosts[seen.points]
        rays = np.einsum("nij,nj->in", poses.rotations[points.hosts], lens.rays(points.pixels))
        self.focal = lens.focal
        self.inverse_depths = points.inverse_depths[seen.points]
        self.host_rays = rays.take(seen.points, axis=1)
        self.baselines = poses.centres.T.take(hosts, 1) - poses.centres.T.take(seen.cameras, 1)
        self.directions = self.host_rays + self.inverse_depths * self.baselines
        self.axes = poses.rotations.transpose(2, 1, 0).take(seen.cameras, axis=2)
        local = np.einsum("ijn,jn->in", self.axes, self.directions)
        self.depth_ratios = np.maximum(local[2], 0.02)
        """Depth in the camera over depth in the host."""

        self.flat = local[:2] / self.depth_ratios
        self.residuals = lens.focal * self.flat - lens.straighten(seen.pixels).T
        self.errors: Floats = np.sqrt(self.residuals[0] ** 2 + self.residuals[1] ** 2)

    def slopes(self) -> Floats:
        """3 x 2 x N: how the pixel moves with the point's direction, in world axes."""
        slopes = (self.axes[:2] - self.flat[:, None] * self.axes[2]) * (
            self.focal / self.depth_ratios
        )
        return slopes.transpose(1, 0, 2)


def cross(a: Floats, b: Floats) -> Floats:
    """Along the first axis, without the copies that `np.cross` makes."""
    return np.stack(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def cauchy_weights(errors: Floats, noise: float) -> Floats:
    return 1 / (noise**2 + errors**2 / 4)


def cauchy_cost(errors: Floats, noise: float) -> float:
    """Near the sum of squares in units of `noise` for small errors, and logarithmic beyond."""
    return 4 * float(np.log1p((errors / (2 * noise)) ** 2).sum())
