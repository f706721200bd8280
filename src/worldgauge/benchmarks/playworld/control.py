"""camera_controllability: while a key was down, did the camera move that way?

Worlds differ in speed and the tracker in scale, so only directions are compared.
"""

from collections.abc import Sequence

import numpy as np

from worldgauge.benchmarks.playworld.executed import Executed, read_executed
from worldgauge.benchmarks.playworld.task import PlayWorldCase
from worldgauge.core.arrays import Array, Floats
from worldgauge.core.errors import ModelFailure, NotApplicable, Skipped
from worldgauge.core.signals import both
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.geometry.rotations import to_rotation_vector, transposed
from worldgauge.geometry.trajectory import LENGTH_FLOOR, ROTATION_FLOOR_DEGREES, Trajectory
from worldgauge.perception.appearance import cosines
from worldgauge.perception.camera import POSE_SAMPLING, CameraPoses, tracked_share
from worldgauge.video.signals import Probe
from worldgauge.worlds.navigation import Action

INFERRED_TIMING = "keys fitted to the video, as the log has no times"

_PIECE_SECONDS = 0.25
_SLOWEST = 0.2
"""Floors a second from which a camera has fully responded: 0.1 in length, or 2 degrees."""

_MOVE, _TURN, _BOTH = slice(0, 2), slice(2, 4), slice(0, 4)


class _Motion:
    """Forward, right, yaw and pitch, summed along the path in the camera's own frame."""

    def __init__(self, path: Trajectory, rate: float, third_person: bool) -> None:
        back = transposed(path.rotations[:-1])
        moves = np.einsum("nij,nj->ni", back, np.diff(path.positions, axis=0))
        turns = np.degrees(to_rotation_vector(back @ path.rotations[1:]))
        steps = [moves[:, [2, 0]] / LENGTH_FLOOR, turns[:, [1, 0]] / ROTATION_FLOOR_DEGREES]
        self._sums = np.vstack([np.zeros(4), np.cumsum(np.hstack(steps), axis=0)])
        self.steps, self._rate, self._third_person = len(path) - 1, rate, third_person

    def agreement(self, intent: Floats, starts: Array, length: int) -> Floats:
        """From 0 to 1, for a hold of `length` steps that begins at each of `starts`."""
        if not intent.any() or not length:
            return np.zeros(len(starts))
        pieces = min(length, max(1, round(length / self._rate / _PIECE_SECONDS)))
        edges = np.linspace(0, length, pieces + 1).round().astype(int)
        travelled = np.diff(self._sums[starts[:, None] + edges], axis=1)
        velocity = travelled * self._rate / np.diff(edges)[:, None]
        scores = []
        for axes in self._compared(intent):
            response = np.minimum(1, np.linalg.norm(velocity[..., axes], axis=-1) / _SLOWEST)
            scores.append(response * np.maximum(0, cosines(velocity[..., axes], intent[axes])))
        return np.asarray(np.mean(scores, axis=(0, 2)))

    def _compared(self, intent: Floats) -> list[slice]:
        if intent[_TURN].any() and self._third_person:
            # The camera orbits, so it travels too.
            return [_TURN]
        # A chord does not say how fast to turn for the speed of the walk.
        return [_MOVE, _TURN] if intent[_MOVE].any() and intent[_TURN].any() else [_BOTH]


def _intent(action: Executed) -> Floats:
    return np.array(Action(action.keys, 1).intent, dtype=float)


def _logged_spans(actions: Sequence[Executed], rate: float, steps: int) -> list[tuple[int, int]]:
    times = [(action.start or 0, (action.start or 0) + action.seconds) for action in actions]
    edges = np.clip(np.round(np.multiply(times, rate)), 0, steps).astype(int)
    return [(int(first), int(last - first)) for first, last in edges]


def _fitted_spans(
    actions: Sequence[Executed], rate: float, motion: _Motion
) -> list[tuple[int, int]]:
    """Each action's start and length: in order, with the pauses between them that fit best."""
    ends = np.cumsum([0, *(action.seconds * rate for action in actions)])
    ends = ends * min(1, motion.steps / max(ends[-1], 1))
    lengths = np.diff(ends.round().astype(int))
    slack = np.arange(motion.steps - lengths.sum() + 1)
    earliest = np.cumsum(lengths) - lengths
    # totals[i][s] is the best sum for the actions up to i, if s steps of pause come before it.
    totals, best = [], np.zeros(len(slack))
    for action, first, length in zip(actions, earliest, lengths, strict=True):
        totals.append(best + length * motion.agreement(_intent(action), first + slack, length))
        best = np.maximum.accumulate(totals[-1])
    pauses = [int(slack[-1])]
    for total in reversed(totals):
        pauses.append(int(np.argmax(total[: pauses[-1] + 1])))
    spans = zip(earliest, pauses[:0:-1], lengths, strict=True)
    return [(int(first + pause), int(length)) for first, pause, length in spans]


def score_control(
    path: Trajectory, rate: float, actions: Sequence[Executed], third_person: bool
) -> Score:
    """`rate` is poses a second. Holds count by their length, and waits not at all."""
    if len(path) < 2:
        raise ModelFailure("the video is too short to show any movement")
    motion = _Motion(path, rate, third_person)
    timed = all(action.start is not None for action in actions)
    spans = (
        _logged_spans(actions, rate, motion.steps)
        if timed
        else _fitted_spans(actions, rate, motion)
    )
    holds = [
        {
            "keys": "+".join(action.keys),
            "start": round(first / rate, 2),
            "seconds": action.seconds,
            "value": float(motion.agreement(_intent(action), np.array([first]), length)[0]),
        }
        for action, (first, length) in zip(actions, spans, strict=True)
        if _steers(action)
    ]
    weights = [action.seconds for action in actions if _steers(action)]
    value = float(np.average(np.array([hold["value"] for hold in holds]), weights=weights))
    return Score(value, details={"holds": holds}, flags=() if timed else (INFERRED_TIMING,))


def _steers(action: Executed) -> bool:
    return action.seconds > 0 and bool(_intent(action).any())


async def camera_controllability(case: PlayWorldCase, setup: Setup) -> Score:
    if case.log is None:
        if not case.video.path.exists():
            await Probe(case.video)
        raise Skipped("needs the keys that were held: put the player's result.json by the video")
    actions = read_executed(case.log.path)
    if case.video.path.exists() and not any(map(_steers, actions)):
        raise NotApplicable("no key that moves the camera was held")
    poses = CameraPoses(case.video, POSE_SAMPLING, setup.backbone("poses"))
    info, camera = await both(Probe(case.video), poses)
    tracked_share(camera)
    path = Trajectory.from_matrices(camera.cam_c2w)
    return score_control(path, info.fps / camera.stride, actions, case.task.third_person)
