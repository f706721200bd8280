"""Case files and `turns.json`, as people edit them."""

import json

import pytest
from support.wbench import entry, small_dataset, write_cases

from worldgauge.benchmarks.wbench.dataset import read_cases, with_videos
from worldgauge.benchmarks.wbench.navigation import is_scored
from worldgauge.core.errors import SetupError


def test_turns_are_taken_in_the_order_of_their_numbers(tmp_path):
    listed = entry(1, "W", "left", "S")
    listed["interactions"].reverse()
    (case,) = read_cases(write_cases(tmp_path, listed))
    assert [(turn.number, turn.action) for turn in case.turns] == [(1, "W"), (2, "left"), (3, "S")]


def test_an_unknown_perspective_is_not_taken_for_third_person(tmp_path):
    with pytest.raises(SetupError, match=r"case_1\.json.*perspective.*first_person"):
        read_cases(write_cases(tmp_path, entry(1, settings={"perspective": "first"})))


def test_a_turn_that_no_metric_scores_is_pointed_out(tmp_path, caplog):
    listed = entry(1, "It rains.")
    listed["interactions"][0]["type"] = "event"
    read_cases(write_cases(tmp_path, listed))
    assert "'event'" in caplog.text and "event_edit" in caplog.text


def test_the_corrected_rules_read_keys_in_any_case():
    assert is_scored("Forward+LEFT", corrected=True)


def test_turn_bounds_under_other_ids_are_pointed_out(tmp_path, caplog):
    data, videos = small_dataset(tmp_path, entry(1, "W", "S"), frames=2)
    (videos / "turns.json").write_text(
        json.dumps({"cases": {"case_1": {"turn_frames": [0, 1, 2]}}})
    )
    with_videos(read_cases(data), videos, "uniform")
    assert "turns.json" in caplog.text and "case_1" in caplog.text
