"""Which frames carry the reconstruction, and what can be told of them before it starts."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize_scalar

from worldgauge.core.arrays import Mask
from worldgauge.perception.tracking.pairs import Pair, fit_turn
from worldgauge.perception.tracking.scene import Lens
from worldgauge.perception.tracking.tracks import MIN_TRACKS, Sighting

FOCAL_RANGE = (0.35, 5.0)
"""In half diagonals: from about 135 degrees across a wide picture to about 20."""


def pair_of(first: Sighting, second: Sighting) -> Pair:
    here, there = first.shared(second)
    return Pair(first.points[here].astype(np.float64), second.points[there].astype(np.float64))


def without_overlays(sightings: list[Sighting]) -> list[Sighting]:
    """Drop the tracks that stay put while the scene moves past: text, a weapon, a followed subject."""
    keyframes = [sighting for sighting in sightings if sighting.key]
    count = max(
        (int(sighting.ids[-1]) + 1 for sighting in keyframes if len(sighting.ids)), default=0
    )
    low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    passed = np.zeros(count)
    for first, second in pairwise(keyframes):
        here, there = first.shared(second)
        if len(here):
            ids, before, after = first.ids[here], first.points[here], second.points[there]
            low[ids] = np.minimum(low[ids], np.minimum(before, after))
            high[ids] = np.maximum(high[ids], np.maximum(before, after))
            passed[ids] += np.median(np.linalg.norm(after - before, axis=1))
    extent = (high - low).max(axis=1, initial=0)
    pinned = (passed > 20) & (extent < np.minimum(0.03 * passed, 4))
    return [sighting.only(~pinned[sighting.ids]) for sighting in sightings]


def choose_keyframes(sightings: list[Sighting]) -> list[int]:
    """The frames where tracks start, and the last frame of each stretch that tracks hold together."""
    chosen: list[int] = []
    last = None
    for index, sighting in enumerate(sightings):
        if len(sighting.ids) < MIN_TRACKS:
            continue
        tied = bool(chosen) and len(sightings[chosen[-1]].shared(sighting)[0]) >= MIN_TRACKS
        if not tied and last is not None and last != chosen[-1]:
            chosen.append(last)
        if sighting.key or not tied:
            chosen.append(index)
        last = index
    return chosen if last is None or last == chosen[-1] else [*chosen, last]


@dataclass(frozen=True)
class Survey:
    lens: Lens
    """With the focal length that the turns on the spot show, if there are any."""

    stationary: Mask
    """For each keyframe but the first: a turn alone explains the step to it."""


def survey(keyframes: list[Sighting], lens: Lens) -> Survey:
    pairs = [pair_of(first, second) for first, second in pairwise(keyframes)]
    usable = [index for index, pair in enumerate(pairs) if len(pair.before) >= MIN_TRACKS]
    misfits = np.full(len(pairs), np.inf)
    misfits[usable] = [_misfit(pairs[index], lens) for index in usable]
    flows = np.zeros(len(pairs))
    flows[usable] = [pairs[index].flow() for index in usable]

    # Even with the wrong focal length a turn leaves little of the flow unexplained.
    turning = np.flatnonzero((flows > 0.02 * lens.radius) & (misfits < 0.15 * flows))
    tried = turning[np.unique(np.linspace(0, len(turning) - 1, min(len(turning), 12)).astype(int))]
    votes = [focal for index in tried if (focal := _focal_of_turn(pairs[index], lens))]
    if len(votes) >= 2:
        lens = replace(lens, focal=float(np.median(votes)))
        misfits[turning] = [_misfit(pairs[index], lens) for index in turning]
    return Survey(lens, misfits < 0.2 + 0.005 * flows)


def _misfit(pair: Pair, lens: Lens) -> float:
    return float(np.quantile(fit_turn(pair, lens)[1], 0.7))


def _focal_of_turn(pair: Pair, lens: Lens) -> float | None:
    """The focal length with which a turn explains the pair, if one clearly does."""
    bounds = np.log(np.multiply(FOCAL_RANGE, lens.radius))

    def misfit(log_focal: float) -> float:
        return _misfit(pair, replace(lens, focal=float(np.exp(log_focal))))

    best = minimize_scalar(misfit, bounds=tuple(bounds), method="bounded", options={"xatol": 0.02})
    # Passing a flat wall looks like a turn through an endless lens.
    clear = best.fun < 0.04 * pair.flow() and best.fun < 0.7 * misfit(bounds[1])
    return float(np.exp(best.x)) if clear else None
