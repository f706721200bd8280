"""Corners, Lucas-Kanade flow and descriptor matches on grey images.

Points are N x 2 arrays of x and y, with pixel centres at whole numbers.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from worldgauge.core.arrays import Floats, Mask

Grey = NDArray[np.uint8]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class LucasKanade:
    """Pyramidal Lucas-Kanade flow, and the checks that a followed point must pass."""

    window: int = 21
    levels: int = 3
    """Halvings of the image above full size."""

    iterations: int = 30
    epsilon: float = 0.01
    max_error: float = np.inf
    """Limit on the mean absolute difference between the two patches, in grey levels."""

    max_round_trip: float | None = None
    """If set, a point is also followed back, and must land within this many pixels of its start."""

    def follow(
        self, before: Grey, after: Grey, points: Floats, guess: Floats | None = None
    ) -> tuple[Floats, Mask]:
        """Where `points` went, and which of them were found. The search starts from `guess`."""
        if not len(points):
            return np.empty((0, 2)), np.empty(0, bool)
        moved, found, error = self._flow(before, after, points, guess)
        found &= error < self.max_error
        if self.max_round_trip is not None:
            back, returned, _ = self._flow(after, before, moved, None if guess is None else points)
            found &= returned & (np.linalg.norm(back - points, axis=1) < self.max_round_trip)
        return moved, found

    def _flow(
        self, before: Grey, after: Grey, points: Floats, guess: Floats | None
    ) -> tuple[Floats, Mask, Floats]:
        moved, status, error = cv2.calcOpticalFlowPyrLK(
            before,
            after,
            np.array(points, np.float32),
            np.array(points if guess is None else guess, np.float32),
            winSize=(self.window, self.window),
            maxLevel=self.levels,
            criteria=(
                cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS,
                self.iterations,
                self.epsilon,
            ),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        return (
            moved.reshape(-1, 2).astype(np.float64),
            status.ravel() == 1,
            np.asarray(error, np.float32).ravel(),
        )


def find_corners(
    image: Grey,
    *,
    count: int,
    quality: float,
    spacing: float,
    allowed: Mask | None = None,
    taken: Floats | None = None,
    clearance: int = 0,
    block: int = 3,
) -> Floats:
    """Shi-Tomasi corners in `allowed`, over `clearance` pixels from `taken`, strongest first."""
    mask = np.ones(image.shape, np.uint8) if allowed is None else allowed.astype(np.uint8)
    if taken is not None:
        for x, y in np.rint(taken).astype(int).tolist():
            cv2.circle(mask, (x, y), clearance, (0,), -1)
    corners = cv2.goodFeaturesToTrack(image, count, quality, spacing, mask=mask, blockSize=block)
    return np.empty((0, 2)) if corners is None else corners.reshape(-1, 2).astype(np.float64)


def spread_over_grid(
    points: Floats,
    size: tuple[int, int],
    grid: tuple[int, int],
    count: int,
    taken: Floats | None = None,
) -> Indices:
    """Pick up to `count` points, one from each cell in turn and in their order within a cell.

    `size` is the image's width and height, and `grid` its columns and rows. A cell sits out one
    round for each of the `taken` points that it already holds.
    """
    held = np.empty((0, 2)) if taken is None else taken
    column, row = np.clip(np.vstack([held, points]) * grid // size, 0, np.subtract(grid, 1)).T
    cells = (row * grid[0] + column).astype(int)
    by_cell = np.argsort(cells, kind="stable")
    rounds = np.empty_like(by_cell)
    rounds[by_cell] = np.arange(len(cells)) - np.searchsorted(cells[by_cell], cells[by_cell])
    return np.lexsort((cells[len(held) :], rounds[len(held) :]))[: max(count, 0)]


@dataclass(frozen=True)
class Keypoints:
    points: Floats
    descriptors: Floats


def describe(image: Grey, count: int, allowed: Mask | None = None) -> Keypoints:
    """The `count` strongest SIFT keypoints."""
    mask = None if allowed is None else allowed.astype(np.uint8)
    found, descriptors = cv2.SIFT.create(count).detectAndCompute(image, mask)
    if not found:
        return Keypoints(np.empty((0, 2)), np.empty((0, 128), np.float32))
    return Keypoints(
        np.array([keypoint.pt for keypoint in found]), np.asarray(descriptors, np.float32)
    )


def match(first: Keypoints, second: Keypoints, ratio: float) -> tuple[Indices, Indices]:
    """Pairs that choose each other, where the runner-up in `second` is farther by `1 / ratio`."""
    if len(first.points) < 1 or len(second.points) < 2:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    # SIFT's entries are small whole numbers, so these sums are exact in any order.
    a, b = first.descriptors, second.descriptors
    squared = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    nearest = squared.argmin(axis=1)
    best, runner_up = np.partition(squared, 1, axis=1)[:, :2].T
    mutual = squared.argmin(axis=0)[nearest] == np.arange(len(a))
    kept = np.flatnonzero(mutual & (best < ratio**2 * runner_up))
    return kept, nearest[kept]
