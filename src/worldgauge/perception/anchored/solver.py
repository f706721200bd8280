"""A camera's pose from pixels whose places on the map are known."""

from dataclasses import dataclass

import cv2
import numpy as np

from worldgauge.core.arrays import Array, Floats
from worldgauge.perception.anchored.blockmap import BlockMap

MIN_POINTS = 12
_RANSAC_PIXELS = 4.0
_INLIER_PIXELS = 2.5
_LANDING_BLOCKS = 0.45


@dataclass(frozen=True)
class Anchors:
    pixels: Floats
    """N x 2."""

    points: Floats
    """N x 3, on the map."""

    @classmethod
    def none(cls) -> "Anchors":
        return cls(np.empty((0, 2)), np.empty((0, 3)))

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, kept: Array) -> "Anchors":
        return Anchors(self.pixels[kept], self.points[kept])

    def __add__(self, other: "Anchors") -> "Anchors":
        return Anchors(
            np.vstack([self.pixels, other.pixels]), np.vstack([self.points, other.points])
        )


@dataclass(frozen=True)
class Solver:
    """Poses are 4 x 4, camera to world."""

    scene: BlockMap
    intrinsics: Floats

    def lift(self, pixels: Floats, pose: Floats) -> Floats:
        """The point of the map under each pixel, or NaN."""
        rays = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(self.intrinsics).T
        return self.scene.points(pose[:3, 3], rays @ pose[:3, :3].T)

    def solve(self, anchors: Anchors, near: Floats | None = None) -> tuple[Floats, Anchors] | None:
        """The pose and the anchors that bear it out, if enough do. `near` is a pose close to it."""
        pose = self._consensus(anchors, near)
        if pose is None:
            return None
        anchors = anchors[self._errors(anchors, pose) < _INLIER_PIXELS]
        # An anchor that the map now hides, or that has slid along the ground, lands elsewhere.
        landing = np.linalg.norm(self.lift(anchors.pixels, pose) - anchors.points, axis=1)
        anchors = anchors[landing < _LANDING_BLOCKS]
        if len(anchors) < MIN_POINTS:
            return None
        pose = self._refined(anchors, pose)
        anchors = anchors[self._errors(anchors, pose) < _INLIER_PIXELS]
        return (pose, anchors) if len(anchors) >= MIN_POINTS else None

    def _consensus(self, anchors: Anchors, near: Floats | None) -> Floats | None:
        if len(anchors) < MIN_POINTS:
            return None
        # OpenCV works in single precision here, and scenes lie thousands of blocks out.
        origin = anchors.points.mean(axis=0)
        points, pixels, flat = anchors.points - origin, anchors.pixels, np.zeros(4)
        try:
            # Flat ground defeats EPnP. Neither this three-point solver nor SQPnP minds it.
            found, _, _, inliers = cv2.solvePnPRansac(
                points,
                pixels,
                self.intrinsics,
                flat,
                iterationsCount=800,
                reprojectionError=_RANSAC_PIXELS,
                confidence=0.999,
                flags=cv2.SOLVEPNP_AP3P,
            )
            if not found or len(inliers) < MIN_POINTS:
                return None
            kept = inliers.ravel().astype(np.intp)
            if near is None:
                _, turn, shift = cv2.solvePnP(
                    points[kept], pixels[kept], self.intrinsics, flat, flags=cv2.SOLVEPNP_SQPNP
                )
                near = _pose(turn, shift, origin)
        except cv2.error:  # Points on one line fix no pose.
            return None
        pose = self._refined(anchors[kept], near)
        return pose if np.isfinite(pose).all() else None

    def _refined(self, anchors: Anchors, start: Floats) -> Floats:
        origin = start[:3, 3]
        turn = cv2.Rodrigues(np.ascontiguousarray(start[:3, :3].T))[0]
        turn, shift = cv2.solvePnPRefineLM(
            anchors.points - origin,
            anchors.pixels,
            self.intrinsics,
            np.zeros(4),
            turn,
            np.zeros((3, 1)),
        )
        return _pose(turn, shift, origin)

    def _errors(self, anchors: Anchors, pose: Floats) -> Floats:
        seen = (anchors.points - pose[:3, 3]) @ pose[:3, :3] @ self.intrinsics.T
        pixels = seen[:, :2] / np.maximum(seen[:, 2:], 1e-9)
        return np.asarray(np.linalg.norm(pixels - anchors.pixels, axis=1))


def _pose(turn: Array, shift: Array, origin: Floats) -> Floats:
    """From OpenCV's world-to-camera vectors, for points measured from `origin`."""
    pose = np.eye(4)
    pose[:3, :3] = cv2.Rodrigues(turn)[0].T
    pose[:3, 3] = origin - pose[:3, :3] @ shift.ravel()
    return pose
