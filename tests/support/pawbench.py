"""PAWBench packages, grids of flat-coloured videos, and a judge that reads those colours."""

import json
import re

import numpy as np
import yaml

from support.judge_media import picture
from support.videos import save
from worldgauge.video.images import read_image

LEVELS = {"near": 40, "far": 120, None: 200}
PASS = {"status": "PASS"}
ACTION_PASS = PASS | dict.fromkeys(("target_hit", "object_acquired", "action_spec_followed"), "YES")


def scene(scene_id, track="calibration", **more):
    odds = {"reference_distribution": {"near": 0.75, "far": 0.25}} if track == "calibration" else {}
    entry = {"scene_id": scene_id, "split": track, "source_image_path": "source_images/all.png"}
    return entry | {"action": "Drop the cork.", "outcome_labels": ["near", "far"]} | odds | more


def write_table(data, scenes):
    data.mkdir(parents=True, exist_ok=True)
    manifest = {"schema_version": "pawbench.benchmark_inputs/v1", "scene_table": "scenes.jsonl"}
    (data / "manifest.json").write_text(json.dumps(manifest))
    (data / "scenes.jsonl").write_text("".join(json.dumps(entry) + "\n\n" for entry in scenes))
    return data


def write_package(data, scenes):
    """With a source image, and rubrics in `data/rubrics`."""
    write_table(data, scenes)
    (data / "source_images").mkdir()
    (data / "source_images" / "all.png").write_bytes(picture(format="PNG"))
    labels = {"canonical_labels": ["near", "far"], "label_aliases": {"close": "near"}}
    for axis, rules in {"outcome": labels, "trustworthiness": {"notes": ["One cork."]}}.items():
        (data / "rubrics" / axis).mkdir(parents=True)
        for entry in scenes:
            rubric = {"axis": axis, "scene_id": entry["scene_id"], **rules, "title_zh": "软木"}
            path = data / "rubrics" / axis / f"{entry['scene_id']}.yaml"
            path.write_text(yaml.safe_dump(rubric, sort_keys=False))
    return data


def write_rollouts(videos, scene_id, outcomes, frames=9, size=(48, 32)):
    """Each video differs from the others, and its last frame's red gives its outcome away."""
    for repeat, outcome in enumerate(outcomes):
        pixels = np.zeros((frames, size[1], size[0], 3), np.uint8)
        pixels[..., 1] = 20 + 4 * repeat
        pixels[-1, ..., 0] = LEVELS[outcome]
        save(videos / scene_id / f"r{repeat:03d}.mp4", pixels, fps=8)
    return videos


def is_audit(call):
    return "axis: trustworthiness" in call.text


def readout(call, label):
    return {
        "scene_id": re.search(r"Scene (\S+)\.", call.text)[1],
        "outcome_readable": label is not None,
        "outcome_in_schema": "IN_SCHEMA" if label else "NOT_READABLE",
        "outcome_label": label,
    }


def audit(call, trusted):
    return {
        "scene_id": readout(call, None)["scene_id"],
        "status": "TRUSTED" if trusted else "UNTRUSTED",
        "scene_grounding": PASS,
        "action_execution": ACTION_PASS,
        "object_continuity": PASS if trusted else {"status": "FAIL"},
        "physical_process": PASS,
        "failure_axes": [],
    }


def sighted_judge(call):
    """It trusts every video whose outcome it can read."""
    red = read_image(call.images[-1])[..., 0].mean()
    label = min(LEVELS, key=lambda name: abs(LEVELS[name] - red))
    return audit(call, label is not None) if is_audit(call) else readout(call, label)
