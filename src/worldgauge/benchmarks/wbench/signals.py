"""A case's poses, depth and masks: from `--artifacts` where given, else from backbones."""

from collections.abc import Sequence
from dataclasses import dataclass

from worldgauge.benchmarks.wbench import artifacts
from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.turns import Span
from worldgauge.core.content import Content
from worldgauge.core.errors import InputFailure
from worldgauge.core.signals import Signal, both
from worldgauge.engine.setup import Setup
from worldgauge.perception.camera import POSE_SAMPLING, CameraPoses, Depth
from worldgauge.perception.protocols import CameraPath, DepthMaps
from worldgauge.perception.subject import MaskTrack, TrackedMasks
from worldgauge.video.sampling import AtRate, Sampling
from worldgauge.video.signals import Probe
from worldgauge.video.source import VideoInfo

DEPTH_SAMPLING = AtRate(3)


@dataclass(frozen=True)
class MaskFrames(Sampling):
    """Five frames a second, each rounded on its own."""

    def indices(self, info: VideoInfo) -> Sequence[int]:
        step = max(1.0, info.fps / 5)
        return [round(index * step) for index in range(int(info.frame_count / step))]


def poses_of(case: WBenchCase, setup: Setup) -> Signal[CameraPath]:
    if folder := setup.provided("poses"):
        return artifacts.StoredPoses(Content(folder / f"case_{case.entry_id}_combined.npz"))
    return CameraPoses(case.video, POSE_SAMPLING, setup.backbone("poses"))


def depth_of(case: WBenchCase, setup: Setup) -> Signal[DepthMaps]:
    if folder := setup.provided("depth"):
        return artifacts.StoredDepth.in_folder(folder / f"case_{case.entry_id}")
    backbone = setup.backbone("depth")
    if "poses" not in backbone.needs:
        return Depth(case.video, DEPTH_SAMPLING, backbone)
    # Given poses cover only navigation cases and say nothing of the lens, so stereo tracks its own.
    poses = CameraPoses(case.video, POSE_SAMPLING, setup.backbone("poses"))
    return Depth(case.video, DEPTH_SAMPLING, backbone, poses)


def masks_of(case: WBenchCase, setup: Setup) -> tuple[Signal[MaskTrack], Sampling]:
    """The masks, and the frames that they belong to."""
    if folder := setup.provided("masks"):
        stored = Content(folder / f"case_{case.entry_id}")
        return artifacts.StoredMasks(stored), artifacts.StoredMaskFrames(stored)
    assert case.mask is not None
    image = case.image if case.image and case.image.path.is_file() else None
    frames = MaskFrames()
    return TrackedMasks(case.video, frames, setup.backbone("masks"), case.mask, image), frames


async def camera_by_turn(
    case: WBenchCase, setup: Setup
) -> tuple[CameraPath, VideoInfo, list[Span]]:
    """The camera's path, and which of its poses belong to each turn."""
    info, path = await both(Probe(case.video), poses_of(case, setup))
    try:
        return path, info, case.split.pose_spans(len(path.valid), path.stride, info.frame_count)
    except InputFailure as failure:
        raise InputFailure(f"{case.video.path} {failure}") from None
