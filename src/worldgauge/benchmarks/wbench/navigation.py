"""navigation_trajectory: did the camera go where the keys sent it, and alike each time?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from worldgauge.benchmarks.wbench.actions import MOVES, OPPOSITE, TURNS, direction, keys_of
from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.ideal_path import LEAST_TRAVEL, ScoredTurn, ideal_paths
from worldgauge.benchmarks.wbench.signals import camera_by_turn, poses_of
from worldgauge.benchmarks.wbench.turns import Span
from worldgauge.core.errors import ModelFailure, NotApplicable
from worldgauge.core.signals import Context, Signal
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.geometry import trajectory
from worldgauge.geometry.rotations import angle_between
from worldgauge.geometry.trajectory import Trajectory
from worldgauge.perception.camera import tracked_share
from worldgauge.perception.protocols import CameraPath
from worldgauge.video.sampling import spread

HARDLY_MOVING = "hardly moving"

_PUBLISHED_ACTIONS = frozenset({*OPPOSITE, "W+A", "W+D", "S+D", *(f"W+{turn}" for turn in TURNS)})
_MIRROR_AXIS = {"W": 2, "S": 2, "up": 1, "down": 1, "A": 0, "D": 0, "left": 0, "right": 0}
_SAMPLES = 20
_LEAST_DEGREES = 3.0


def is_scored(action: str, corrected: bool) -> bool:
    if not corrected:
        return action in _PUBLISHED_ACTIONS
    keys = keys_of(action)
    has_effect = direction(keys, MOVES).any() or direction(keys, TURNS).any()
    return set(keys) <= OPPOSITE.keys() and bool(has_effect)


@dataclass(frozen=True)
class Navigation:
    record: dict[str, Any]
    """Under the reference's names."""

    turns: list[dict[str, Any]]
    """For each scored turn, its accuracy and both paths as they were compared."""

    @property
    def components(self) -> dict[str, float | None]:
        return {name: self.record[name] for name in ("accuracy", "consistency")}

    @property
    def value(self) -> float:
        paired = self.record["NavScore"]
        return float(self.record["accuracy"] if paired is None else paired)


def score_navigation(
    path: Trajectory,
    actions: Sequence[str],
    spans: Sequence[Span],
    *,
    third_person: bool,
    corrected: bool,
) -> Navigation:
    """At least one of `actions` must be scored."""
    turns = [
        ScoredTurn(index, keys_of(action), path[slice(*spans[index])])
        for index, action in enumerate(actions)
        if is_scored(action, corrected)
    ]
    if not all(len(turn.estimated) for turn in turns):
        raise ModelFailure(f"the video is too short: {len(path)} poses for {len(actions)} turns")
    ideals = ideal_paths(turns, third_person, corrected)
    compared = [
        (_along_arc(i), _along_arc(t.estimated)) for i, t in zip(ideals, turns, strict=True)
    ]
    errors = [ideal.errors(estimated) for ideal, estimated in compared]
    distance, degrees = (float(np.concatenate(kind).mean()) for kind in zip(*errors, strict=True))
    whole = path[spans[turns[0].index][0] : spans[turns[-1].index][1]]
    length, rotation = whole.length, whole.rotation_degrees
    shares = trajectory.normalised_errors(distance, degrees, length, rotation)
    accuracy = 1 - sum(shares) / 2

    pairs = [_disagreement(*pair) for pair in combinations(turns, 2) if _are_comparable(*pair)]
    mismatch: list[Any] = np.mean(pairs, axis=0).tolist() if pairs else [None, None]
    consistency = 1 - sum(mismatch) / 2 if pairs else None
    record = {
        "NavScore": None if consistency is None else (accuracy + consistency) / 2,
        "accuracy": accuracy,
        "consistency": consistency,
        "nATE_t": shares[0],
        "nATE_r": shares[1],
        "cnATE_t": mismatch[0],
        "cnATE_r": mismatch[1],
        "consistency_pairs": len(pairs),
        "ATE_t": distance,
        "ATE_r": degrees,
        "total_path_length": length,
        "total_rotation_deg": rotation,
    }
    shown = [
        {
            "turn": turn.index + 1,
            "action": actions[turn.index],
            # Its share of the case's error, so that the turns average to the case's accuracy.
            "value": 1
            - sum(trajectory.normalised_errors(d.mean(), a.mean(), length, rotation)) / 2,
            "ideal": _drawn(pair[0], whole),
            "estimated": _drawn(pair[1], whole),
        }
        for turn, pair, (d, a) in zip(turns, compared, errors, strict=True)
    ]
    return Navigation(record, shown)


def _along_arc(path: Trajectory) -> Trajectory:
    """Poses evenly spaced along the way, so that speed does not count."""
    if len(path) <= 2:
        return path
    arc = np.concatenate([[0], np.cumsum(path.steps)])
    if arc[-1] < 1e-8:
        return path[np.array(spread(0, len(path) - 1, _SAMPLES))]
    return path.interpolated(arc / arc[-1], np.linspace(0, 1, _SAMPLES))


def _are_comparable(first: ScoredTurn, second: ScoredTurn) -> bool:
    groups = [{min(key, OPPOSITE[key]) for key in turn.keys} for turn in (first, second)]
    return groups[0] == groups[1]


def _disagreement(first: ScoredTurn, second: ScoredTurn) -> tuple[float, float]:
    mirror = np.ones(3)
    mirror[[_MIRROR_AXIS[key] for key in set(first.keys) ^ set(second.keys)]] = -1
    # Turns of unequal length, which turns.json allows, are compared at equal shares of their time.
    count = min(len(first.estimated), len(second.estimated))
    one, other = (
        path.localised()[np.array(spread(0, len(path) - 1, count))]
        for path in (first.estimated, second.estimated)
    )
    mirrored = Trajectory(other.positions * mirror, other.rotations * np.outer(mirror, mirror))
    return trajectory.disagreement(one, mirrored)


def _drawn(path: Trajectory, whole: Trajectory) -> list[list[float]]:
    """Rows of position and viewing direction, in the frame of the first scored pose."""
    frame = whole.rotations[0]
    rows = [(path.positions - whole.positions[0]) @ frame, path.rotations[:, :, 2] @ frame]
    drawn: list[list[float]] = np.hstack(rows).round(3).tolist()
    return drawn


def is_hardly_moving(path: Trajectory, spans: Sequence[Span], actions: Sequence[str]) -> bool:
    """Whether the camera stood through most of its moves, which earns a perfect consistency."""
    moves = zip(spans, actions, strict=True)
    turns = [path[slice(*span)] for span, action in moves if is_scored(action, corrected=True)]
    standing = [
        turn.reach.max() < LEAST_TRAVEL
        and angle_between(turn.rotations[0], turn.rotations).max() < _LEAST_DEGREES
        for turn in turns
        if len(turn)
    ]
    return bool(2 * sum(standing) > len(standing))


def nothing_to_score(case: WBenchCase, rules: str) -> str | None:
    """Why a case with navigation is exempt all the same, if it is."""
    scored = any(is_scored(action, rules == "corrected") for action in case.actions)
    return None if scored else f"the {rules} rules score none of the case's actions"


@dataclass(frozen=True)
class NavigationScore(Signal[Score]):
    """Plain arithmetic, but enough of it to be half of a cached rerun."""

    poses: Signal[CameraPath]
    actions: tuple[str, ...]
    spans: tuple[Span, ...]
    third_person: bool
    corrected: bool

    def compute(self, context: Context) -> Score:
        path = Trajectory.from_matrices(context.value(self.poses).cam_c2w)
        score = partial(
            score_navigation, path, self.actions, self.spans, third_person=self.third_person
        )
        mended = score(corrected=True)
        own = mended if self.corrected else score(corrected=False)
        still = is_hardly_moving(path, self.spans, self.actions)
        return Score(
            own.value,
            mended.value,
            components=own.components,
            corrected_components=mended.components,
            details=own.record | {"static": still},
            flags=(HARDLY_MOVING,) if still else (),
            view={"turns": own.turns},
        )


async def navigation_trajectory(case: WBenchCase, setup: Setup) -> Score:
    if reason := nothing_to_score(case, setup.options.rules):
        raise NotApplicable(reason)
    camera, _, spans = await camera_by_turn(case, setup)
    context = {
        "tracked_share": tracked_share(camera),
        "skipped_turns": [t.number for t in case.turns if not is_scored(t.action, setup.corrected)],
        "turn_split": case.split.rule,
    }
    third_person = case.perspective not in (None, "first_person")
    score = await NavigationScore(
        poses_of(case, setup), tuple(case.actions), tuple(spans), third_person, setup.corrected
    )
    return replace(score, details={**score.details, **context})
