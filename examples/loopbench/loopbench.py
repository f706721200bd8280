"""A whole benchmark: does a video end where it began, and go somewhere in between?

`--videos` holds `<name>.mp4` files. The optional `--data` is a JSON list of the names to expect.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from worldgauge import Benchmark, Case, Metric, ModelFailure, Options, Score, Setup, Video
from worldgauge.core.arrays import Frame
from worldgauge.core.files import check_name, read_json
from worldgauge.core.signals import Context
from worldgauge.video.sampling import Spread
from worldgauge.video.signals import Batched, FrameSignal, Series
from worldgauge.video.source import VideoInfo, find_videos


@dataclass(frozen=True)
class Departure(FrameSignal[Series]):
    """How far each sampled frame is from the first. It runs on a worker, and is cached."""

    def open(self, context: Context, info: VideoInfo, indices: Sequence[int]) -> Batched:
        def measure(frames: list[Frame]) -> list[float]:
            return [float(np.abs(frame / 255 - frames[0] / 255).mean()) for frame in frames]

        return Batched(measure, info, indices, size=len(indices))


async def excursion(case: Case, setup: Setup) -> Score:
    departure = await Departure(case.video, Spread(16))
    return Score(float(departure.values.max()), view=departure.curve("distance from the start"))


async def closure(case: Case, setup: Setup) -> Score:
    departure = await Departure(case.video, Spread(16))
    if departure.values.max() < 0.01:
        raise ModelFailure("the video never leaves its first frame")
    return Score(1 - float(departure.values[-1] / departure.values.max()))


class LoopBench(Benchmark[Case]):
    name = "loopbench"
    title = "LoopBench"
    metrics = (
        Metric("excursion", excursion, "How far the picture gets from its start"),
        Metric("closure", closure, "How much of the way it comes back"),
    )

    def load(self, options: Options) -> list[Case]:
        folder = options.video_folder()
        found = find_videos(folder)
        names = list(found)
        if options.data is not None:
            names = [check_name(str(name), options.data) for name in read_json(options.data)]
        # A missing video is given at its expected path, so that its records fail by name.
        videos = {name: found.get(name, Video(folder / f"{name}.mp4")) for name in names}
        return [Case(id=name, videos={"video": video}) for name, video in videos.items()]
