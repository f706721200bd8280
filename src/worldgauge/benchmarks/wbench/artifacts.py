"""Poses, depth and masks from a WBench work folder, used as they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldgauge.core.content import Content
from worldgauge.core.errors import InputFailure, ModelFailure, SetupError
from worldgauge.core.reading import reading_arrays
from worldgauge.core.signals import Context, Signal
from worldgauge.perception.protocols import CameraPath, DepthMaps
from worldgauge.perception.subject import MaskTrack
from worldgauge.video.sampling import At, Sampling
from worldgauge.video.source import VideoInfo, numbered_images

FOLDERS = {"poses": "megasam", "depth": "da3_cache", "masks": "masks"}


def provided_roles(work_folder: Path) -> dict[str, Path]:
    found = {role: work_folder / name for role, name in FOLDERS.items()}
    found = {role: folder for role, folder in found.items() if folder.is_dir()}
    if not found:
        raise SetupError(
            f"--artifacts {work_folder} has none of megasam/, da3_cache/ and masks/. "
            "Point it at a WBench work folder."
        )
    return found


@dataclass(frozen=True)
class StoredPoses(Signal[CameraPath]):
    file: Content

    def compute(self, context: Context) -> CameraPath:
        with reading_arrays(self.file.path), np.load(self.file.path) as archive:
            poses = np.asarray(archive["cam_c2w"], dtype=float)
            stride = int(archive["stride"].item()) if "stride" in archive else 1
            valid = archive["valid"] if "valid" in archive else np.ones(len(poses))
            if poses.ndim != 3 or poses.shape[1:] != (4, 4) or valid.shape != poses.shape[:1]:
                raise ValueError(f"cam_c2w has shape {poses.shape}, not (N, 4, 4)")
            if stride < 1 or not len(poses):
                raise ValueError(f"it has {len(poses)} poses at stride {stride}")
        if not np.isfinite(poses).all():
            raise ModelFailure("the given poses are not finite, so their tracker lost the camera")
        return CameraPath(poses, valid.astype(bool), stride)


@dataclass(frozen=True)
class StoredDepth(Signal[DepthMaps]):
    cached = False

    depth: Content
    extrinsics: Content
    intrinsics: Content

    @classmethod
    def in_folder(cls, folder: Path) -> "StoredDepth":
        return cls(*(Content(folder / f"{n}.npy") for n in ("depth", "extrinsics", "intrinsics")))

    def compute(self, context: Context) -> DepthMaps:
        with reading_arrays(self.depth.path.parent):
            depth, extrinsics, intrinsics = (
                np.load(file.path) for file in (self.depth, self.extrinsics, self.intrinsics)
            )
            if intrinsics.shape[1:] == (4,):
                rows = [[[fx, 0, cx], [0, fy, cy], [0, 0, 1]] for fx, fy, cx, cy in intrinsics]
                intrinsics = np.array(rows)
            if (
                depth.ndim != 3
                or not depth.size
                or extrinsics.shape[1:] not in ((3, 4), (4, 4))
                or intrinsics.shape[1:] != (3, 3)
            ):
                shapes = f"{depth.shape}, {extrinsics.shape} and {intrinsics.shape}"
                raise ValueError(f"the shapes {shapes} are not (N, H, W), (N, 3, 4) and (N, 3, 3)")
        return DepthMaps(depth, extrinsics[:, :3], intrinsics)


@dataclass(frozen=True)
class StoredMasks(Signal[MaskTrack]):
    cached = False

    folder: Content

    def compute(self, context: Context) -> MaskTrack:
        files = _mask_files(self.folder.path)
        if not files:
            raise InputFailure(f"{self.folder.path} holds no masks named like 00000.png")
        with reading_arrays(self.folder.path):
            return MaskTrack(tuple(files), tuple(file.read_bytes() for file in files.values()))


@dataclass(frozen=True)
class StoredMaskFrames(Sampling):
    folder: Content

    def indices(self, info: VideoInfo) -> Sequence[int]:
        return At(tuple(_mask_files(self.folder.path))).indices(info)


def _mask_files(folder: Path) -> dict[int, Path]:
    return {int(file.stem): file for file in numbered_images(folder) if file.stem.isdecimal()}
