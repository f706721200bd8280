"""MultiWorldBench inputs in the reference's layouts, from the reference vectors' shorthand."""

import json
import re

import numpy as np
from PIL import Image

from worldgauge.benchmarks.multiworldbench.navigation.track import Track
from worldgauge.perception.anchored.camera import EYE_HEIGHT, Stance


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def official(run, name):
    return json.loads((run.folder / "official" / f"{name}.json").read_text(encoding="utf-8"))


def matrices(poses):
    """From rows of x, y, z, yaw and pitch. None is a lost frame."""
    lost = np.full((4, 4), np.nan)
    return np.array(
        [Stance((p[0], p[1] - EYE_HEIGHT, p[2]), *p[3:]).cam_c2w if p else lost for p in poses]
    )


def track(poses):
    return Track.of(matrices(poses), np.ones(len(poses), bool), 20)


def action_rows(runs, count):
    rows = [{"camera": [0, 0]} for _ in range(count)]
    for start, stop, key, camera in runs:
        for row in rows[start:stop]:
            row.update({"camera": camera} | ({key: True} if key else {}))
    return rows


def paint(path, recipe):
    width, height = recipe["size"]
    picture = np.full((height, width, 3), recipe["fill"], np.uint8)
    for left, top, right, bottom, colour in recipe.get("rects", ()):
        picture[top:bottom, left:right] = colour
    Image.fromarray(picture).save(path, "PNG")


def write_navigation(data, poses_root, name, given):
    """One case of a navigation vector: its actions under `data`, and the reference's pose files."""
    for role in ("alpha", "bravo"):
        poses = given["poses"].get(role) or given["poses"]["alpha"]
        rows = action_rows(given["actions"].get(role, ()), len(poses))
        timed = [{"epochTime": index / 20, "action": row} for index, row in enumerate(rows)]
        write(data / "native" / name / f"{role}_actions.json", timed)
        write(poses_root / name / f"{role}_result.json", {"point_replenishment": True})
        np.savez(
            poses_root / name / f"{role}_pnp.npz",
            cam_c2w=matrices(poses),
            valid=np.array([pose is not None for pose in poses]),
            frame_indices=np.arange(len(poses)),
        )
    return {"id": name, **given["case"]}


def agreeable(call):
    """A judge who passes every case, with the keys that the prompt asks for."""
    if "alpha_visible" in call.text:
        view = {"visible": 1, "count": 1, "material": "candidate_a"}
        return {
            f"{role}_{key}": value for role in ("alpha", "bravo") for key, value in view.items()
        }
    return dict.fromkeys(re.findall(r"^- (\w+):", call.text, re.M), 1) or {"direction": "right"}
