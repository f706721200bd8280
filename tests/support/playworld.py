"""Small PlayWorld datasets, and replies that a judge might give for them."""

import json

from support.videos import texture
from worldgauge.video.images import to_jpeg

CATEGORIES = {
    "gc": {"identity_id": 2, "color": 1},
    "if": {"contact_support": 1, "subject_identity": 1},
    "insight": {"insight_evolution": 1},
    "outsight": {"hidden_state_progression": 1},
}


def write_tasks(data, tasks, images=True):
    """`tasks` maps `split/id` to whatever departs from a plain task."""
    splits = {}
    for name, changes in tasks.items():
        split, task_id = name.split("/")
        entry = {
            "task_id": task_id,
            "category": task_id[:2],
            "prompt": "Walk ahead.",
            "image_path": f"{split}/images/{task_id}.jpg",
            "image_caption": "A lawn.",
            "perspective": "first person",
            "action": "w*2",
            "action_sequence_steps": ["hold(W,900ms)"],
            "questions": [
                {"category": category, "question": f"How is the {category}?", "weight": weight}
                for category, weight in CATEGORIES[split].items()
            ],
        }
        splits.setdefault(split, []).append(entry | changes)
        (data / split / "images").mkdir(parents=True, exist_ok=True)
        if images:
            (data / entry["image_path"]).write_bytes(to_jpeg(texture(64, 36), 90))
    for split, entries in splits.items():
        (data / split / "data.json").write_text(json.dumps(entries))
    return data


def rubric_reply(split, score, verdict=None):
    categories = {name: {"score": score, "weight": w} for name, w in CATEGORIES[split].items()}
    reply = {"category_scores_1_to_5": categories, "final_score_1_to_5": score}
    if verdict:
        reply[f"{'if' if split == 'if' else 'oe'}_instruction_following_check"] = {
            "verdict": verdict
        }
    return reply


def is_gate(call):
    return "PlayWorld trajectory gate" in call.text


def task_of(call):
    return call.text.split('"task_id": "')[1].split('"')[0]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))
