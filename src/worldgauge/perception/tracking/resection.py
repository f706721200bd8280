"""Poses for the frames between two keyframes, against points that stay as they are."""

from itertools import pairwise

import numpy as np

from worldgauge.core.arrays import Mask
from worldgauge.perception.tracking.maps import Map
from worldgauge.perception.tracking.scene import (
    Observations,
    Points,
    Poses,
    Projection,
    Scene,
    cross,
    depth_ratios,
)
from worldgauge.perception.tracking.tracks import Sighting


def resect(
    built: Map, key: int, keyframe: Sighting, views: list[Sighting], poses: Poses, pinned: Mask
) -> Poses:
    """Refine the poses of the `views` that follow keyframe `key`. The `pinned` ones only turn."""
    points = _points_of(built, key, keyframe)
    here, there = zip(*(keyframe.shared(view) for view in views), strict=True)
    counts = [len(shared) for shared in here]
    seen = Observations(
        np.concatenate(here),
        np.repeat(np.arange(len(views)) + 1, counts),
        np.concatenate([view.points[shared] for view, shared in zip(views, there, strict=True)]),
    )
    spans = list(pairwise([0, *np.cumsum(counts)]))
    cameras = Poses.at_origin(len(views) + 1)
    cameras[:1] = built.scene.poses[key : key + 1]
    damping = np.tile(np.eye(6), (len(views), 1, 1))
    damping[:, 3:] *= np.where(pinned, 1e24, built.typical[key] ** 2)[:, None, None]
    # The kernel narrows step by step, as the camera need not have moved evenly.
    for noise in (10.0, 3.0, 1.0, built.noise, built.noise):
        cameras[1:] = poses
        projection = Projection(Scene(built.scene.lens, cameras, points, seen))
        root = np.sqrt(projection.weights(noise))
        slopes = projection.slopes() * root
        by_turn, by_shift = (
            cross(slopes, projection.directions),
            -slopes * projection.inverse_depths,
        )
        columns = np.concatenate([by_turn, by_shift, [projection.residuals * root]]).transpose(
            1, 0, 2
        )
        parts = (columns[:, :, start:stop] for start, stop in spans)
        normal = np.array([part @ part.mT for part in parts]).sum(axis=1)
        steps = np.linalg.solve(normal[:, :6, :6] + damping, -normal[:, :6, 6:])
        poses = poses.stepped(steps[:, :, 0])
    return poses


def _points_of(built: Map, key: int, keyframe: Sighting) -> Points:
    """A keyframe's points, hosted in it so that their earlier drift does not count."""
    scene, numbers = built.scene, built.point_of[key]
    points = scene.points[numbers]
    depths = points.inverse_depths / depth_ratios(scene.lens, scene.poses, points, key)
    # A track that no other keyframe confirms may have no depth, or not be scenery at all.
    confirmed = (points.hosts < key) | np.isin(numbers, built.seen_in(key + 1))
    trust = points.trust * np.where(confirmed, 1.0, 0.01)
    return Points(
        np.zeros(len(numbers), np.intp), keyframe.points.astype(np.float64), depths, trust
    )
