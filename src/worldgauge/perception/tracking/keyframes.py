"""Which tracks and frames carry the reconstruction."""

from itertools import pairwise

import numpy as np

from worldgauge.perception.tracking.pairs import Pair
from worldgauge.perception.tracking.tracks import MIN_TRACKS, Sighting


def pair_of(first: Sighting, second: Sighting) -> Pair:
    here, there = first.shared(second)
    return Pair(first.points[here].astype(np.float64), second.points[there].astype(np.float64))


def without_overlays(sightings: list[Sighting]) -> list[Sighting]:
    """Drop tracks that stay put while the scene moves past: text, a weapon, a followed subject."""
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
    """The frames where tracks start, and the last of each stretch that tracks hold together."""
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
