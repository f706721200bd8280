"""The reference tracker's files: `ROOT/MODEL/ID/{role}_pnp.npz`, each with its `_result.json`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from worldgauge.benchmarks.multiworldbench.navigation.track import Track
from worldgauge.core.errors import InputFailure, SetupError
from worldgauge.core.files import visible_entries
from worldgauge.core.reading import failing_alone, read_object, reading_arrays
from worldgauge.geometry.rotations import transposed

_RIGID = 2e-3


def model_folder(root: Path, case_ids: Iterable[str], model: str | None) -> Path:
    """`root` is one model's folder, or holds one for each model."""
    ids = list(case_ids)

    def has_poses(folder: Path) -> bool:
        return any(next((folder / name).glob("*_pnp.npz"), None) for name in ids)

    found = [root] if has_poses(root) else list(filter(has_poses, visible_entries(root)))
    if len(found) == 1 and (found == [root] or model is None):
        return found[0]
    if model is not None and root / model in found:
        return root / model
    if found:
        names = ", ".join(folder.name for folder in found)
        raise SetupError(f"{root} has poses of {names}. Choose one with --model.")
    raise SetupError(
        f"{root} holds neither evidence files nor poses such as MODEL/{ids[0]}/alpha_pnp.npz. "
        "Check the path."
    )


def read_track(folder: Path, role: str, frame_count: int, fps: float) -> Track:
    path, report = folder / f"{role}_pnp.npz", folder / f"{role}_result.json"
    if not path.is_file():
        raise InputFailure(f"{path} is missing")
    with failing_alone():
        settings = read_object(report)
    if settings.get("point_replenishment") is not True:
        raise InputFailure(f"{report} lacks point_replenishment: estimate with --replenish")
    with reading_arrays(path):
        with np.load(path) as archive:
            poses, valid = np.asarray(archive["cam_c2w"], float), archive["valid"].astype(bool)
            frames = archive.get("frame_indices", np.arange(len(poses)))
        if poses.shape[1:] != (4, 4) or valid.shape != poses.shape[:1]:
            raise ValueError("cam_c2w must be N x 4 x 4, with N of valid")
        if len(poses) != frame_count:
            raise ValueError(f"it has {len(poses)} poses for {frame_count} rows of actions")
        if not np.array_equal(frames, np.arange(frame_count)):
            raise ValueError("frame_indices must count every frame from 0")
    track = Track.of(poses, valid, fps)
    rotations = track.path.rotations[track.valid]
    skew = np.abs(transposed(rotations) @ rotations - np.eye(3))
    if (skew > _RIGID).any() or (np.abs(np.linalg.det(rotations) - 1) > _RIGID).any():
        raise InputFailure(f"{path} has poses that are not rigid")
    return track
