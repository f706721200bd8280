"""Pictures and clips cut from a video, as a judge is shown them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from worldgauge.core.arrays import Frame
from worldgauge.core.errors import ModelFailure
from worldgauge.core.signals import Context, Signal, storable
from worldgauge.video.images import Resample, letterboxed, resize, shrunk, to_jpeg
from worldgauge.video.signals import Collect, Consumer, FrameSignal
from worldgauge.video.source import VideoInfo


@storable
@dataclass(frozen=True)
class Pictures:
    images: tuple[bytes, ...]
    """JPEG files."""

    indices: tuple[int, ...]
    times: tuple[float, ...]
    """Where each comes from in the video: its frame number, and seconds."""


@dataclass(frozen=True)
class JpegFrames(FrameSignal[Pictures]):
    long_side: int | None = None
    quality: int = 90
    resample: Resample = "lanczos"

    def open(self, context: Context, info: VideoInfo, indices: Sequence[int]) -> Consumer[Pictures]:
        size = shrunk(info.size, long_side=self.long_side)
        times = tuple(index / info.fps for index in indices)
        return Collect(
            lambda frame: to_jpeg(resize(frame, size, self.resample), self.quality),
            lambda images: Pictures(tuple(images), tuple(indices), times),
        )


@dataclass(frozen=True)
class EncodedClip(FrameSignal[bytes]):
    """The sampled frames as an mp4 that any player opens, at the video's own rate."""

    short_side: int | None = None
    crf: int = 20

    def open(self, context: Context, info: VideoInfo, indices: Sequence[int]) -> Consumer[bytes]:
        if not indices:
            raise ModelFailure("the video is too short to cut this clip from")
        width, height = shrunk(info.size, short_side=self.short_side)
        return _ClipWriter(info, (max(2, width // 2 * 2), max(2, height // 2 * 2)), self.crf)


@dataclass(frozen=True)
class JoinedClips(Signal[bytes]):
    """The clips end to end, at the size and rate of the first."""

    clips: tuple[EncodedClip, ...]
    crf: int = 24

    def compute(self, context: Context) -> bytes:
        import av

        from worldgauge.video.encode import Encoder

        output, encoder = io.BytesIO(), None
        for clip in self.clips:
            with av.open(io.BytesIO(context.value(clip)), "r") as container:
                stream = container.streams.video[0]
                own_rate = stream.guessed_rate or 24
                if encoder is None:
                    size, rate = (stream.width, stream.height), own_rate
                    encoder = Encoder(output, rate, size, self.crf)
                written = 0
                for count, frame in enumerate(container.decode(stream), start=1):
                    pixels = np.asarray(frame.to_ndarray(format="rgb24"), dtype=np.uint8)
                    while written < count * rate / own_rate:
                        encoder.push(letterboxed(pixels, size))
                        written += 1
        if encoder is not None:
            encoder.close()
        return output.getvalue()


class _ClipWriter:
    def __init__(self, info: VideoInfo, size: tuple[int, int], crf: int) -> None:
        from worldgauge.video.encode import Encoder

        self._size = size
        self._file = io.BytesIO()
        self._encoder = Encoder(self._file, info.exact_fps, size, crf)

    def push(self, frame: Frame) -> None:
        self._encoder.push(resize(frame, self._size, "area"))

    def finish(self) -> bytes:
        self._encoder.close()
        return self._file.getvalue()
