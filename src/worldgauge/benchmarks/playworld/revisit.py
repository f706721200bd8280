"""revisit_consistency: having left its first view, does the video show it again as it was?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from worldgauge.benchmarks.playworld.task import PlayWorldCase
from worldgauge.core.arrays import Floats
from worldgauge.core.errors import ModelFailure, NotApplicable
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.perception.appearance import DistancesFromFirst
from worldgauge.video.sampling import At, AtRate, spread
from worldgauge.video.source import VideoInfo

NEVER_LEFT = "hardly left its first view"

_FAR = 0.15
"""The perceptual distance from which a view counts as another."""

_CLOSER_LOOKS = 9


@dataclass(frozen=True)
class _AtRateToTheEnd(AtRate):
    def indices(self, info: VideoInfo) -> Sequence[int]:
        return sorted({*super().indices(info), info.frame_count - 1})


def return_sample(distances: Floats) -> tuple[int, float]:
    """The sample that has come back the furthest towards the first view, and how far it had been.

    What a video does after its return, such as running out its minute, cannot hide the return.
    """
    # One odd sample, such as a black frame or something passing the lens, is not a departure.
    lasting = np.minimum(distances, np.roll(distances, 1))
    farthest = np.maximum.accumulate(lasting)
    regained = farthest - distances
    index = int(np.argmax(regained)) if regained.max() > 0 else len(distances) - 1
    return index, float(farthest[index])


def regained_share(distance: float, farthest: float) -> float:
    """1 for the very same picture; 0 for one as different as any on the way, or for not leaving."""
    return max(0.0, farthest - distance) / max(farthest, _FAR)


async def revisit_consistency(case: PlayWorldCase, setup: Setup) -> Score:
    if not (case.task.dimension == "gc" and case.task.revisits):
        raise NotApplicable("only geometry tasks that come back should show the same view again")
    backbone = setup.backbone("perceptual")
    coarse = await DistancesFromFirst(case.video, _AtRateToTheEnd(2), backbone)
    if len(coarse) < 3:
        raise ModelFailure("the video is too short to leave and come back")
    index, farthest = return_sample(coarse.values)
    # A camera that sweeps past its first pose is there for less time than lies between samples.
    near = coarse.frames[max(index - 1, 1) : index + 2]
    frames = sorted({*spread(near[0], near[-1], _CLOSER_LOOKS), int(coarse.frames[index])})
    fine = await DistancesFromFirst(case.video, At((0, *frames)), backbone)
    best = 1 + int(np.argmin(fine.values[1:]))
    distance = float(fine.values[best])
    away = int(np.argmin(np.abs(coarse.values[: index + 1] - farthest)))
    details = {
        "return_seconds": float(fine.seconds[best]),
        "return_distance": distance,
        "farthest_seconds": float(coarse.seconds[away]),
        "farthest_distance": farthest,
    }
    return Score(
        regained_share(distance, farthest),
        details=details,
        flags=(NEVER_LEFT,) if farthest < _FAR else (),
        view=coarse.curve("distance from the first frame"),
    )
