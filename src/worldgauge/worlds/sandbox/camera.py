"""The pinhole camera. Poses are camera-to-world: x right, y down, z forward, in a y-up world."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldgauge.core.errors import SetupError

Vector = NDArray[np.float64]
Pose = NDArray[np.float64]


@dataclass(frozen=True)
class Lens:
    """Picture size and horizontal field of view. Pixel centres have whole coordinates."""

    width: int = 480
    height: int = 272
    fov_deg: float = 70.0

    def __post_init__(self) -> None:
        if min(self.width, self.height) < 8:
            raise SetupError(f"A picture needs 8 pixels a side, not {self.width}x{self.height}.")
        if not 1 <= self.fov_deg <= 170:
            raise SetupError(f"The field of view must be 1 to 170 degrees, not {self.fov_deg}.")

    @classmethod
    def from_vertical_fov(cls, width: int, height: int, fov_deg: float) -> "Lens":
        half_width = math.tan(math.radians(fov_deg) / 2) * width / height
        return cls(width, height, 2 * math.degrees(math.atan(half_width)))

    @property
    def focal(self) -> float:
        return self.width / (2 * math.tan(math.radians(self.fov_deg) / 2))

    @property
    def intrinsics(self) -> NDArray[np.float64]:
        return np.array(
            [
                [self.focal, 0, (self.width - 1) / 2],
                [0, self.focal, (self.height - 1) / 2],
                [0, 0, 1],
            ]
        )

    @cached_property
    def slopes(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """x/z of each column, shaped (1, W), and y/z of each row, shaped (H, 1)."""
        across, down = (
            ((np.arange(size) - (size - 1) / 2) / self.focal).astype(np.float32)
            for size in (self.width, self.height)
        )
        return across[None, :], down[:, None]

    def rays(
        self, rotation: NDArray[np.float64], rows: slice = slice(None), columns: slice = slice(None)
    ) -> list[NDArray[np.float32]]:
        """The x, y and z images of each pixel's ray, rotated, and scaled to a depth of one."""
        across, down = self.slopes
        return [
            (x * across[:, columns] + z) + y * down[rows] for x, y, z in rotation.astype(np.float32)
        ]

    def project(self, points: ArrayLike, pose: Pose) -> NDArray[np.float64]:
        """World points (..., 3) as (column, row, depth). Points behind have a negative depth."""
        local = (np.asarray(points) - pose[:3, 3]) @ pose[:3, :3]
        depth = local[..., 2:]
        pixels = (local @ self.intrinsics.T)[..., :2] / np.where(depth == 0, 1e-12, depth)
        return np.concatenate([pixels, depth], axis=-1)

    def frustum(self, margin: float = 0.0) -> NDArray[np.float64]:
        """Inward normals (4, 3), in camera axes, of the sides of the view widened by pixels."""
        x, y = ((size / 2 + margin) / self.focal for size in (self.width, self.height))
        return np.array([[1, 0, x], [-1, 0, x], [0, 1, y], [0, -1, y]])


def camera_pose(position: ArrayLike, yaw_deg: float = 0.0, pitch_deg: float = 0.0) -> Pose:
    """Yaw 0 faces +z and grows to the left, towards +x. Positive pitch looks up."""
    yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
    sy, cy, sp, cp = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
    pose = np.eye(4)
    pose[:3, :3] = [[-cy, sy * sp, sy * cp], [0, -cp, sp], [sy, cy * sp, cy * cp]]
    pose[:3, 3] = position
    return pose


def look_at(position: ArrayLike, target: ArrayLike) -> Pose:
    """An upright camera at `position` with `target` in the middle of the picture."""
    x, y, z = np.subtract(target, position)
    yaw, pitch = math.atan2(x, z), math.atan2(y, math.hypot(x, z))
    return camera_pose(position, math.degrees(yaw), math.degrees(pitch))


def turn(axis: int, degrees: float) -> NDArray[np.float64]:
    """A right-handed rotation about the x (0), y (1) or z (2) axis."""
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    i, j = (axis + 1) % 3, (axis + 2) % 3
    rotation = np.eye(3)
    rotation[i, i] = rotation[j, j] = cosine
    rotation[i, j], rotation[j, i] = -sine, sine
    return rotation
