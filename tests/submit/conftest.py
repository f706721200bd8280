import json

import pytest
from support.wbench import small_dataset

import worldgauge


@pytest.fixture
def work(tmp_path):
    """A dataset of two navigation cases and one other, with a model's videos and turns."""
    data, videos = small_dataset(tmp_path)
    turns = {"1": {"turn_frames": [0, 10, 24]}, "2": {"turn_frames": [0, 24]}}
    (videos.parent / "turns.json").write_text(json.dumps({"fps": 24, "cases": turns}))
    return data, videos


@pytest.fixture
def bundle(work, tmp_path):
    about = {"org": "A lab", "contact": "lab@example.org", "display_name": "<i>Mine</i>"}
    return worldgauge.build_submission(
        *work, tmp_path / "out", model="mine", type="camera", **about
    )
