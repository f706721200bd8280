"""Whether the camera moves as each shot's camera line says."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from worldgauge.benchmarks.msvbench import results
from worldgauge.benchmarks.msvbench.asking import Grade, ask
from worldgauge.benchmarks.msvbench.roles import is_own
from worldgauge.benchmarks.msvbench.shots import Shot, Span, measure_each, shots_of
from worldgauge.benchmarks.msvbench.story import Story
from worldgauge.core.arrays import Floats
from worldgauge.core.errors import ModelFailure
from worldgauge.core.signals import gather
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.geometry.trajectory import Trajectory
from worldgauge.perception.camera import POSE_SAMPLING, CameraPoses, tracked_share
from worldgauge.perception.clips import MoveGrade
from worldgauge.perception.story_protocols import CameraMove
from worldgauge.video.sampling import AtLeastRate
from worldgauge.video.source import VideoInfo

LEAST_TRAVEL = 0.05
LEAST_TURN_DEG = 5
MOST_POSES = 200
OWN_RATE = 32
MISNAMED = "the published rules misname a camera move"
_NAMES = ("movement_type", "rotation_type")

# For each axis of a `Move`: its name, and the labels of a positive and a negative change.
_TRAVELS = (
    ("right", "Right tracking shot", "Left tracking shot"),
    ("forward", "Forward dolly/push-in", "Backward dolly/pull-out"),
    ("down", "Downward crane/tilt", "Upward crane/lift"),
)
_TURNS = (
    ("roll", "Dutch angle/roll adjustment", "Dutch angle/roll adjustment"),
    ("tilt down", "Downward tilt", "Upward tilt"),
    ("pan right", "Rightward pan", "Leftward pan"),
)


@dataclass(frozen=True)
class PoseFrames(AtLeastRate):
    """A long shot is thinned instead of cut short, so that its whole move is seen."""

    span: Span | None = None

    def step(self, info: VideoInfo) -> int:
        start, stop = self.span or (0, info.frame_count)
        return max(super().step(info), math.ceil((stop - start) / MOST_POSES))

    def indices(self, info: VideoInfo) -> Sequence[int]:
        return range(*(self.span or (0, info.frame_count)), self.step(info))


@dataclass(frozen=True)
class Move:
    """A camera's path, in the order of axes by which the reference names it."""

    positions: Floats
    """N x 3, taken for right, forward and down."""

    degrees: Floats
    """N x 3, taken for roll, tilt down and pan right."""

    @classmethod
    def as_published(cls, path: Trajectory) -> "Move":
        """The tracker's x, y and z as they come, though its y is down and its z forward."""
        r = path.rotations
        about_x = np.arctan2(r[:, 2, 1], r[:, 2, 2])
        about_y = -np.arcsin(r[:, 2, 0].clip(-1, 1))
        about_z = np.arctan2(r[:, 1, 0], r[:, 0, 0])
        return cls(path.positions, np.degrees(np.column_stack([about_x, about_y, about_z])))

    @classmethod
    def from_first_view(cls, path: Trajectory) -> "Move":
        local = path.localised()
        r = local.rotations
        roll = np.arctan2(r[:, 1, 0], r[:, 1, 1])
        tilt_down = np.arcsin(r[:, 1, 2].clip(-1, 1))
        pan_right = np.arctan2(r[:, 0, 2], r[:, 2, 2])
        angles = np.unwrap(np.column_stack([roll, tilt_down, pan_right]), axis=0)
        return cls(local.positions[:, [0, 2, 1]], np.degrees(angles))

    @property
    def speeds(self) -> Floats:
        return np.asarray(np.linalg.norm(np.diff(self.positions, axis=0), axis=1))

    @property
    def angular_speeds(self) -> Floats:
        return np.asarray(np.linalg.norm(np.diff(np.radians(self.degrees), axis=0), axis=1))

    @property
    def net(self) -> CameraMove:
        travel = (self.positions[-1] - self.positions[0]) / LEAST_TRAVEL
        turn = (self.degrees[-1] - self.degrees[0]) / LEAST_TURN_DEG
        return CameraMove(tuple(travel.tolist()), tuple(turn.tolist()))

    def labels(self) -> dict[str, str]:
        unevenness = max(_variation(self.speeds), _variation(self.angular_speeds))
        return {
            "movement_type": _label(self.net.travel, _TRAVELS) or "Static position",
            "rotation_type": _label(self.net.turn, _TURNS) or "Minimal rotation",
            "complexity": "High" if unevenness > 0.6 else "Medium" if unevenness > 0.3 else "Low",
        }

    def report(self) -> str:
        """For the judge."""
        lines = [f"Position, in the tracker's units. A net change over {LEAST_TRAVEL} is a move."]
        lines += _axis_lines(self.positions, _TRAVELS, self.speeds, 3)
        lines.append(f"Rotation, in degrees. A net change over {LEAST_TURN_DEG} is a turn.")
        lines += _axis_lines(self.degrees, _TURNS, np.degrees(self.angular_speeds), 1)
        lines += [f"{key.replace('_', ' ')}: {label}" for key, label in self.labels().items()]
        return "\n".join(lines)


def _label(amounts: Sequence[float], axes: Sequence[tuple[str, str, str]]) -> str | None:
    dominant = int(np.argmax(np.abs(amounts)))
    return axes[dominant][1 + (amounts[dominant] < 0)] if abs(amounts[dominant]) > 1 else None


def _variation(speeds: Floats) -> float:
    return float(speeds.std() / speeds.mean()) if speeds.any() else 0.0


def _axis_lines(
    values: Floats, axes: Sequence[tuple[str, str, str]], speeds: Floats, places: int
) -> list[str]:
    nets = values[-1] - values[0]
    lines = [
        f"- {name} (negative is the opposite way): from {column.min():.{places}f} to "
        f"{column.max():.{places}f}, range {np.ptp(column):.{places}f}, net {net:+.{places}f}"
        for (name, _, _), column, net in zip(axes, values.T, nets, strict=True)
    ]
    return [
        *lines,
        f"- largest net change: along '{axes[int(np.abs(nets).argmax())][0]}'",
        f"- mean step {speeds.mean():.{places + 1}f}, which varies by {_variation(speeds):.0%}",
    ]


async def _grade(line: str, move: Move, setup: Setup) -> int:
    if setup.judge_stands_in("camera_grader"):
        return (await ask(setup, "camera", Grade, line=line, report=move.report())).score
    return await MoveGrade(line, move.net, setup.backbone("camera_grader"))


async def camera_control(story: Story, setup: Setup) -> Score:
    lines, tracker = story.camera_directions(), setup.backbone("poses")
    judged = setup.judge_stands_in("camera_grader") and bool(setup.judge())
    rate = OWN_RATE if is_own(setup, "poses") else POSE_SAMPLING.fps

    async def grade(shot: Shot) -> dict[str, Any]:
        poses = await CameraPoses(shot.video, PoseFrames(rate, shot.span), tracker)
        if len(poses.valid) < 2:
            raise ModelFailure("the shot is too short to show a move")
        share, path = tracked_share(poses), Trajectory.from_matrices(poses.cam_c2w)
        true = Move.from_first_view(path)
        read = true if setup.corrected else Move.as_published(path)
        # A second opinion from a judge costs a call, so only corrected rules ask for that one.
        moves = [read] if judged else [read, true]
        grades = await gather(_grade(lines[shot.index], move, setup) for move in moves)
        return {
            "shot_number": shot.index + 1,
            "score": grades[0],
            **read.labels(),
            "in_first_camera_axes": {"score": grades[-1] if not judged else None, **true.labels()},
            "tracked_share": share,
        }

    shots = await shots_of(story, setup)
    measured = await measure_each({shot.name: grade(shot) for shot in shots})
    rows = measured.require_some("").values
    scores = {name: row["score"] for name, row in rows.items()}
    average = results.camera_average(scores.values(), corrected=setup.corrected)
    score = results.camera(
        {"scores": scores, "average": average, "detailed_results": rows, **measured.notes()}
    )
    if any(row[k] != row["in_first_camera_axes"][k] for row in rows.values() for k in _NAMES):
        score = replace(score, flags=(*score.flags, MISNAMED))
    mended = results.mean(row["in_first_camera_axes"]["score"] for row in rows.values())
    return score if mended is None else replace(score, corrected=mended)
