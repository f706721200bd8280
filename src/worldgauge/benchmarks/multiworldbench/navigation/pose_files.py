"""The reference tracker's files: `ROOT/MODEL/ID/{role}_pnp.npz`, each with its `_result.json`."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from worldgauge.benchmarks.multiworldbench.navigation.track import Track
from worldgauge.benchmarks.multiworldbench.recording import failing_alone
from worldgauge.core.errors import InputFailure, SetupError, describe
from worldgauge.core.files import read_json, visible_entries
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
    """Frames that `frame_indices` leaves out count as lost."""
    path, report = folder / f"{role}_pnp.npz", folder / f"{role}_result.json"
    if not path.is_file():
        raise InputFailure(f"{path} is missing")
    with failing_alone():
        settings = read_json(report)
    if not isinstance(settings, dict) or settings.get("point_replenishment") is not True:
        raise InputFailure(f"{report} lacks point_replenishment: estimate with --replenish")
    poses, valid = np.full((frame_count, 4, 4), np.nan), np.zeros(frame_count, bool)
    try:
        with np.load(path) as archive:
            given, flags = np.asarray(archive["cam_c2w"], dtype=float), archive["valid"]
            frames = archive.get("frame_indices", np.arange(len(given)))
        if given.shape[1:] != (4, 4) or not flags.shape == frames.shape == given.shape[:1]:
            raise ValueError("cam_c2w must be N x 4 x 4, with N of valid and of frame_indices")
        if not len(frames) or frames[0] < 0 or (np.diff(frames.astype(np.int64)) <= 0).any():
            raise ValueError("frame_indices must rise from 0 or more")
        if frames[-1] >= frame_count:
            raise ValueError(f"it has frame {frames[-1]}, and the actions have {frame_count} rows")
        poses[frames], valid[frames] = given, flags
    except (OSError, ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile) as error:
        raise InputFailure(f"{path} cannot be used ({describe(error)})") from None
    track = Track.of(poses, valid, fps)
    rotations = track.path.rotations[track.valid]
    skew = np.abs(transposed(rotations) @ rotations - np.eye(3))
    if (skew > _RIGID).any() or (np.abs(np.linalg.det(rotations) - 1) > _RIGID).any():
        raise InputFailure(f"{path} has poses that are not rigid")
    return track
