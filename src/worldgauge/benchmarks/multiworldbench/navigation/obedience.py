"""Whether a player went the way that the keys said, which neither published metric asks."""

from collections.abc import Iterable, Mapping

import numpy as np

from worldgauge.benchmarks.multiworldbench.entries import Window
from worldgauge.benchmarks.multiworldbench.navigation.actions import Actions
from worldgauge.benchmarks.multiworldbench.navigation.track import Track

WIDEST_ERROR_DEGREES = 45.0
SHORTEST_STEP = 0.05


def obedience(
    windows: Iterable[Window], actions: Mapping[str, Actions], tracks: Mapping[str, Track]
) -> float | None:
    """The share of walks that went the right way. None if no walk was asked for and tracked.

    Turns are left out, as the actions files do not say which way their `camera` numbers point.
    """
    walks = [_obeyed(actions[role], tracks[role], w) for w in windows for role in tracks]
    judged = [walk for walk in walks if walk is not None]
    return sum(judged) / len(judged) if judged else None


def _obeyed(actions: Actions, track: Track, window: Window) -> bool | None:
    frames = track.valid_frames(window)
    path = track.path[frames]
    # The camera's x axis stays level whatever the pitch.
    right = path.rotations[:-1, [0, 2], 0]
    forward = np.stack([right[:, 1], -right[:, 0]], axis=1)
    moves = actions.moves[frames[:-1]]
    asked = (moves[:, :1] * right + moves[:, 1:] * forward).sum(axis=0)
    if np.linalg.norm(asked) < 0.5:
        return None
    went = (path.positions[-1] - path.positions[0])[[0, 2]]
    along = float(went @ asked / np.linalg.norm(asked))
    straight_enough = np.cos(np.radians(WIDEST_ERROR_DEGREES)) * float(np.linalg.norm(went))
    return bool(along >= max(SHORTEST_STEP, straight_enough))
