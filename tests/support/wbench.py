"""Small datasets in WBench's layout."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

from support.videos import panning, save


def entry(case_id, *actions, **more):
    interactions = [
        {"turn": number, "type": "event_edit" if " " in action else "navigation", "action": action}
        for number, action in enumerate(actions or ["W"], start=1)
    ]
    return {"id": case_id, "interactions": interactions, **more}


def write_cases(data, *entries):
    (data / "cases").mkdir(parents=True, exist_ok=True)
    for case in entries:
        (data / "cases" / f"case_{case['id']}.json").write_text(json.dumps(case))
    return data


def video_path(root, case_id):
    return root / "model" / "videos" / f"case_{case_id}_combined.mp4"


def small_dataset(root, *entries, frames=24):
    """Gives `--data` and `--videos`. Each case has a video of its own."""
    entries = entries or (entry(1, "W", "S"), entry(2, "left"), entry("e_3", "It rains."))
    for seed, case in enumerate(entries):
        save(video_path(root, case["id"]), panning(frames, speed=1 + seed % 3, seed=seed))
    return write_cases(root / "data", *entries), root / "model" / "videos"


def matrices(poses):
    """From rows of position and rotation vector."""
    poses = np.array(poses, dtype=float)
    cam_c2w = np.tile(np.eye(4), (len(poses), 1, 1))
    cam_c2w[:, :3, 3] = poses[:, :3]
    cam_c2w[:, :3, :3] = Rotation.from_rotvec(poses[:, 3:]).as_matrix()
    return cam_c2w


def write_poses(root, case_id, cam_c2w, **more):
    (root / "model" / "megasam").mkdir(parents=True, exist_ok=True)
    np.savez(root / "model" / "megasam" / f"case_{case_id}_combined.npz", cam_c2w=cam_c2w, **more)
