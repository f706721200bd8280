"""The map-anchored tracker: corners are pinned to the block map, followed, and solved for a pose.

Only the first pose is given. The map fixes the scale, so poses are in blocks.
"""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from worldgauge.core.arrays import Floats, Frame, Mask
from worldgauge.perception.anchored.solver import MIN_POINTS, Anchors, Solver
from worldgauge.perception.tracking.features import (
    Grey,
    Keypoints,
    LucasKanade,
    describe,
    find_corners,
    match,
    spread_over_grid,
)
from worldgauge.video.images import resize

_NEAR = LucasKanade(25, 4, iterations=40, epsilon=0.001, max_error=20, max_round_trip=0.7)
_FAR = replace(_NEAR, window=41, levels=5)
_FEATURES = 1600
_MOST_ANCHORS, _FEW_ANCHORS, _KEYFRAME_ANCHORS = 1200, 200, 600
_GRID = (8, 5)
_SEED_EVERY, _KEYFRAME_EVERY = 5, 10
_KEYFRAMES_KEPT, _KEYFRAMES_TRIED = 12, 4
_LONGEST_RECOVERY = 600
"""Frames. It bounds the memory that a lost stretch takes."""


def scenery_mask(size: tuple[int, int]) -> Mask:
    """All but the border, the bars at the bottom, the player's hand and the crosshair."""
    width, height = size
    border, cross = round(18 * height / 480), round(16 * height / 480)
    mask = np.zeros((height, width), bool)
    mask[border : int(0.7 * height), border : width - border] = True
    mask[int(0.48 * height) :, int(0.64 * width) :] = False
    mask[height // 2 - cross : height // 2 + cross, width // 2 - cross : width // 2 + cross] = False
    return mask


@dataclass
class _Keyframe:
    """Its descriptors are worked out only if the camera is ever lost."""

    grey: Grey
    pose: Floats
    solver: Solver
    mask: Mask

    @cached_property
    def landmarks(self) -> tuple[Keypoints, Floats]:
        found = describe(self.grey, _FEATURES, self.mask)
        points = self.solver.lift(found.points, self.pose)
        kept = np.flatnonzero(np.isfinite(points[:, 0]))
        size = self.mask.shape[1], self.mask.shape[0]
        kept = kept[spread_over_grid(found.points[kept], size, _GRID, _KEYFRAME_ANCHORS)]
        return Keypoints(found.points[kept], found.descriptors[kept]), points[kept]


class _Follower:
    """Follows a camera from a frame whose pose is known, forwards or backwards in time."""

    def __init__(self, solver: Solver, mask: Mask, grey: Grey, pose: Floats) -> None:
        self._solver, self._mask = solver, mask
        self._grey, self._pose = grey, pose
        self._steps = 0
        self._anchors = Anchors.none()
        self._keyframes: deque[_Keyframe] = deque(maxlen=_KEYFRAMES_KEPT)
        self._replenish(keyframe=True)
        self.anchored = len(self._anchors) >= MIN_POINTS

    def step(self, grey: Grey) -> Floats | None:
        survivors = self._followed(grey, _NEAR)
        solved = self._solver.solve(survivors, self._pose)
        solved = solved or self._solver.solve(self._followed(grey, _FAR), self._pose)
        was_lost = solved is None
        solved = solved or self._recognised(grey)
        self._grey = grey
        self._steps += 1
        if solved is None:
            self._anchors = survivors
            return None
        self._pose, self._anchors = solved
        self._replenish(keyframe=was_lost or self._steps % _KEYFRAME_EVERY == 0)
        return self._pose

    def _followed(self, grey: Grey, flow: LucasKanade) -> Anchors:
        pixels, found = flow.follow(self._grey, grey, self._anchors.pixels)
        height, width = self._mask.shape
        columns, rows = np.nan_to_num(pixels).round().clip(0, (width - 1, height - 1)).astype(int).T
        return Anchors(pixels, self._anchors.points)[found & self._mask[rows, columns]]

    def _recognised(self, grey: Grey) -> tuple[Floats, Anchors] | None:
        seen = describe(grey, _FEATURES, self._mask)
        if len(seen.points) < MIN_POINTS:
            return None
        candidates = []
        for keyframe in reversed(self._keyframes):
            known, points = keyframe.landmarks
            there, here = match(known, seen, 0.7)
            candidates.append(Anchors(seen.points[here], points[there]))
        best = sorted(candidates, key=len, reverse=True)[:_KEYFRAMES_TRIED]
        return next(filter(None, map(self._solver.solve, best)), None)

    def _replenish(self, *, keyframe: bool) -> None:
        if keyframe:
            self._keyframes.append(_Keyframe(self._grey, self._pose, self._solver, self._mask))
        live = self._anchors
        if self._steps % _SEED_EVERY and len(live) >= _FEW_ANCHORS:
            return
        corners = find_corners(
            self._grey,
            count=_FEATURES,
            quality=0.018,
            spacing=8,
            allowed=self._mask,
            taken=live.pixels,
            clearance=9,
        )
        fresh = Anchors(corners, self._solver.lift(corners, self._pose))
        fresh = fresh[np.isfinite(fresh.points[:, 0])]
        size, room = (self._mask.shape[1], self._mask.shape[0]), _MOST_ANCHORS - len(live)
        self._anchors = live + fresh[spread_over_grid(fresh.pixels, size, _GRID, room)]


class AnchoredTracker:
    """Takes every frame, and gives N x 4 x 4 poses, camera to world: NaN where it was lost."""

    def __init__(self, solver: Solver, start: Floats, size: tuple[int, int]) -> None:
        """The solver's intrinsics are those of frames resized to `size`."""
        self._solver, self._start, self._size = solver, start, size
        self._mask = scenery_mask(size)
        self._forward: _Follower | None = None
        self._poses: list[Floats | None] = []
        self._lost: deque[Grey] = deque(maxlen=_LONGEST_RECOVERY)

    def push(self, frame: Frame) -> None:
        if self._forward is not None and not self._forward.anchored:
            self._poses.append(None)
            return
        grey = cv2.cvtColor(resize(frame, self._size, "area"), cv2.COLOR_RGB2GRAY).astype(np.uint8)
        if self._forward is None:
            self._forward = _Follower(self._solver, self._mask, grey, self._start)
            self._poses.append(self._start if self._forward.anchored else None)
            return
        pose = self._forward.step(grey)
        if pose is None:
            self._lost.append(grey)
        elif self._lost:
            self._recover_backwards(grey, pose)
        self._poses.append(pose)

    def finish(self) -> Floats:
        lost = np.full((4, 4), np.nan)
        return np.array([lost if pose is None else pose for pose in self._poses]).reshape(-1, 4, 4)

    def _recover_backwards(self, grey: Grey, pose: Floats) -> None:
        backward = _Follower(self._solver, self._mask, grey, pose)
        for back, earlier in enumerate(reversed(self._lost) if backward.anchored else (), start=1):
            self._poses[-back] = backward.step(earlier)
        self._lost.clear()
