"""From tracks to a pose for every frame that has enough of them."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from worldgauge.core.arrays import Floats, Mask
from worldgauge.perception.tracking.bundle import RIGID, Priors, adjust
from worldgauge.perception.tracking.features import Indices
from worldgauge.perception.tracking.keyframes import FOCAL_RANGE, choose_keyframes, survey
from worldgauge.perception.tracking.mapping import Map, build_map, estimate_noise
from worldgauge.perception.tracking.scene import (
    Lens,
    Observations,
    Points,
    Poses,
    Projection,
    Scene,
    cauchy_weights,
    cross,
)
from worldgauge.perception.tracking.stillness import stationary_steps
from worldgauge.perception.tracking.tracks import MIN_TRACKS, Sighting

_FOCAL_WEIGHT = 0.1
_DISTORTION_WEIGHT = 1.0
"""For each observation. Tracking errors are not independent, so the priors grow with the data."""


@dataclass(frozen=True)
class Reconstruction:
    lens: Lens
    poses: Poses
    """For every frame. Only those in a stretch mean anything."""

    stretches: list[Indices]
    """Runs of measured frames. Nothing relates the poses of one run to those of another."""

    typical: Floats
    """The typical inverse depth at each frame."""


def reconstruct(sightings: list[Sighting], usual: Lens) -> Reconstruction:
    frames = choose_keyframes(sightings)
    count = len(sightings)
    nothing = Reconstruction(usual, Poses.at_origin(count), [], np.ones(count))
    if len(frames) < 2:
        return nothing
    keyframes = [sightings[frame] for frame in frames]
    first_look = survey(keyframes, usual)
    lens = first_look.lens
    for _ in range(3):
        built = build_map(keyframes, lens, first_look.stationary)
        if not len(built.scene.observations.points):
            return nothing
        built = _adjust_all(built, usual, first_look.stationary, steps=12)
        # A wrong focal length makes good tracks look bad, so the map is worth building again.
        settled = abs(np.log(built.scene.lens.focal / lens.focal)) < 0.2
        lens = built.scene.lens
        if settled:
            break
    built = _with_distortion(built, usual, first_look.stationary)

    loose = _pose_frames(built, sightings, frames)
    stationary = np.zeros(count - 1, bool)
    for stretch in loose.stretches:
        steps = stationary_steps(
            loose.poses[stretch], loose.typical[stretch], loose.lens.focal, built.noise
        )
        stationary[stretch[0] : stretch[-1]] = np.repeat(steps, np.diff(stretch))
    held = np.array([stationary[start:stop].all() for start, stop in pairwise(frames)]) & built.tied
    if (held != first_look.stationary).any():
        built = _adjust_all(built, usual, held, steps=6)
    return _pose_frames(built, sightings, frames, stationary)


def _adjust_all(
    built: Map, usual: Lens, stationary: Mask, steps: int, *, distortion: bool = False
) -> Map:
    scene = built.scene
    count = len(scene.observations.points)
    priors = Priors(
        built.noise,
        scene.points.inverse_depths,
        built.typical[scene.points.hosts] ** -2,
        np.where(stationary, RIGID, 1.0) * built.typical[1:] ** 2,
        focal=usual.focal,
        focal_weight=_FOCAL_WEIGHT * count,
        distortion_weight=_DISTORTION_WEIGHT * count
        if distortion or scene.lens.distortion
        else None,
    )
    noise = estimate_noise(Projection(scene).errors)
    fit = adjust(scene, replace(priors, noise=noise), steps)
    if not FOCAL_RANGE[0] < fit.scene.lens.focal / usual.radius < FOCAL_RANGE[1]:
        fit = adjust(scene, replace(priors, noise=noise, focal_weight=None), steps)
    return replace(built, scene=fit.scene, noise=estimate_noise(fit.errors))


def _with_distortion(built: Map, usual: Lens, stationary: Mask) -> Map:
    """Real lenses bend lines. Allow for it only where that fits clearly better."""
    bent = _adjust_all(built, usual, stationary, steps=2, distortion=True)
    before, after = (np.median(Projection(each.scene).errors) for each in (built, bent))
    if after > 0.93 * before:
        return built
    return _adjust_all(bent, usual, stationary, steps=12)


def _pose_frames(
    built: Map, sightings: list[Sighting], frames: list[int], stationary: Mask | None = None
) -> Reconstruction:
    """Pose the frames between keyframes. Those joined by `stationary` steps share one centre."""
    scene, count = built.scene, len(sightings)
    poses = Poses.at_origin(count)
    poses[np.array(frames)] = scene.poses
    stretches = [[frames[0]]]
    for key, (start, stop) in enumerate(pairwise(frames)):
        if not built.tied[key]:
            stretches.append([stop])
            continue
        between = np.array(
            [i for i in range(start + 1, stop) if len(sightings[i].ids) >= MIN_TRACKS], int
        )
        stretches[-1] += [*between.tolist(), stop]
        if not len(between):
            continue
        poses[between] = poses.at(np.array([start, stop]), between)
        pinned = np.zeros(len(between), bool)
        if stationary is not None:
            for at, frame in enumerate(between):
                for end, steps in (
                    (stop, stationary[frame:stop]),
                    (start, stationary[start:frame]),
                ):
                    if steps.all():
                        poses.centres[frame], pinned[at] = poses.centres[end], True
        views = [sightings[frame] for frame in between]
        poses[between] = _resect(built, key, sightings[start], views, poses[between], pinned)
    if stationary is not None:
        for stretch in stretches:
            steps = np.diff(poses.centres[stretch], axis=0) * ~stationary[stretch[:-1], None]
            poses.centres[stretch[1:]] = poses.centres[stretch[0]] + np.cumsum(steps, axis=0)
    typical = np.interp(np.arange(count), frames, built.typical)
    return Reconstruction(
        scene.lens, poses, [np.array(s) for s in stretches if len(s) > 1], typical
    )


def _resect(
    built: Map, key: int, keyframe: Sighting, views: list[Sighting], poses: Poses, pinned: Mask
) -> Poses:
    """Refine the poses of the frames after a keyframe against its points, which stay as they are."""
    scene, points = built.scene, built.point_of[key]
    at_key = Observations(np.arange(len(points)), np.full(len(points), key), keyframe.points)
    every = scene.points
    chosen = Points(every.hosts[points], every.pixels[points], every.inverse_depths[points])
    ratios = Projection(Scene(scene.lens, scene.poses, chosen, at_key)).depth_ratios
    # Measured from the keyframe's own pixels, so that slow drift of a track does not count.
    hosted = Points(
        np.zeros(len(points), np.intp),
        keyframe.points.astype(np.float64),
        chosen.inverse_depths / ratios,
    )
    # A track that the next keyframe did not confirm may have no depth, or not be scenery at all.
    confirmed = np.isin(points, _seen_in(scene, key + 1))
    trust = np.where(confirmed | (chosen.hosts < key), 1.0, 0.01)
    matches = [keyframe.shared(view) for view in views]
    seen = Observations(
        np.concatenate([here for here, _ in matches]),
        np.repeat(np.arange(len(views)) + 1, [len(here) for here, _ in matches]),
        np.concatenate(
            [view.points[there] for view, (_, there) in zip(views, matches, strict=True)]
        ),
    )
    firsts = np.searchsorted(seen.cameras, np.arange(len(views) + 1) + 1)
    both = Poses.at_origin(len(views) + 1)
    both[:1] = scene.poses[key : key + 1]
    damping = np.where(pinned[:, None] & (np.arange(6) >= 3), RIGID**2, 1.0)[:, None] * np.eye(6)
    for noise in (8.0, 2.0, max(0.5, built.noise), built.noise, built.noise):
        both[1:] = poses
        projection = Projection(Scene(scene.lens, both, hosted, seen))
        root = np.sqrt(trust[seen.points] * cauchy_weights(projection.errors, noise))
        slopes = projection.slopes() * root
        columns = [
            cross(slopes, projection.directions),
            -slopes * projection.inverse_depths,
            (projection.residuals * root)[None],
        ]
        rows = np.concatenate(columns).T
        parts = (rows[start:stop].reshape(-1, 7) for start, stop in pairwise(firsts))
        normal = np.array([part.T @ part for part in parts])
        poses = poses.stepped(
            -np.linalg.solve(normal[:, :6, :6] + damping, normal[:, :6, 6:])[:, :, 0]
        )
    return poses


def _seen_in(scene: Scene, camera: int) -> Indices:
    start, stop = np.searchsorted(scene.observations.cameras, [camera, camera + 1])
    return scene.observations.points[start:stop]
