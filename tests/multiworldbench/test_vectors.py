"""The reference's answers, reached through `import` and read back from `official/`."""

import numpy as np
import pytest
from support.multiworld import official, paint, track, write, write_navigation
from support.vectors import assert_matches, vectors

import worldgauge
from worldgauge.benchmarks.multiworldbench.judged.answers import ContestedCell
from worldgauge.benchmarks.multiworldbench.navigation.isolation import control_consistency
from worldgauge.benchmarks.multiworldbench.shared_world import race_checkpoint
from worldgauge.perception.anchored.registration import proxy_angles

BENCHMARK = "multiworldbench"
SOUND_IDENTITY = [{"gt_same_building": 1, "generated_same_building": 1}]


def imported(folder, suite, cases, evidence):
    data = write(folder / "cases.json", {"cases": cases})
    path = write(folder / "evidence.json", {"cases": evidence})
    return worldgauge.import_results(
        BENCHMARK, path, data, folder / "run", settings={"suite": suite}
    )


def assert_rejected(run):
    assert run.failures
    assert {record.cause for record in run.failures} == {"input"}


def check(vector, run, result):
    if vector["expected"].get("error"):
        assert_rejected(run)
    else:
        assert_matches(result, vector["expected"])


def check_shared_world(vector, folder, suite):
    run = imported(folder, suite, vector["input"]["cases"], vector["input"]["evidence"])
    check(vector, run, official(run, suite))


@vectors(BENCHMARK, "synchronization")
def test_synchronization(vector, tmp_path):
    check_shared_world(vector, tmp_path, "synchronization")


@vectors(BENCHMARK, "persistence", lambda vector: vector.get("fault") != 14)
def test_persistence(vector, tmp_path):
    check_shared_world(vector, tmp_path, "persistence")


@vectors(BENCHMARK, "persistence", lambda vector: vector.get("fault") == 14)
def test_an_unknown_operation_fails_its_case(vector, tmp_path):
    run = imported(tmp_path, "persistence", vector["input"]["cases"], vector["input"]["evidence"])
    assert [(r.case, r.cause) for r in run.failures] == [("p2", "input")]
    assert "operation" in run.failures[0].reason
    assert_matches(official(run, "persistence")["summary"], vector["expected"]["summary"])


@vectors(BENCHMARK, "race")
def test_race(vector, tmp_path):
    check_shared_world(vector, tmp_path, "race")


@vectors(BENCHMARK, "structural_coherence")
def test_structural_coherence(vector, tmp_path):
    check_shared_world(vector, tmp_path, "building")


@vectors(BENCHMARK, "spatial_reasoning")
def test_spatial_reasoning(vector, tmp_path):
    run = imported(tmp_path, "building", vector["input"]["cases"], vector["input"]["evidence"])
    check(vector, run, official(run, "building")["spatial_reasoning"])


@vectors(BENCHMARK, "race_checkpoint")
def test_race_checkpoint(vector):
    if vector["expected"].get("error"):
        with pytest.raises(ValueError, match=r"_count|_material"):
            ContestedCell.model_validate(vector["input"])
    else:
        output = ContestedCell.model_validate(vector["input"]).model_dump()
        assert_matches(race_checkpoint(output), vector["expected"])


@vectors(BENCHMARK, "cross_view_motion")
def test_cross_view_motion(vector, tmp_path):
    replies = [{"case_id": i, "replies": r} for i, r in vector["input"]["replies"].items()]
    run = imported(tmp_path, "cross_view", vector["input"]["cases"], replies)
    assert_matches(official(run, "cross_view"), vector["expected"])


def revisit_pair(folder, images, style_pairs, id_outputs):
    for name, recipe in images.items():
        paint(folder / name, recipe)
    cases = [{"case_id": name, "independence_group": "g"} for name in ("gP", "gC")]
    evidence = [case | {"style_pairs": style_pairs, "id_outputs": id_outputs} for case in cases]
    return imported(folder, "revisit", cases, evidence)


@vectors(BENCHMARK, "style")
def test_style(vector, tmp_path):
    given = vector["input"]
    run = revisit_pair(tmp_path, given["images"], given["style_pairs"], SOUND_IDENTITY)
    check(vector, run, official(run, "revisit")["cases"][0]["style"])


@vectors(BENCHMARK, "identity")
def test_identity(vector, tmp_path):
    images = {"a": {"size": [8, 8], "fill": [9, 90, 9]}}
    pair = dict.fromkeys(("gt_initial", "gt_return", "generated_initial", "generated_return"), "a")
    run = revisit_pair(tmp_path, images, [pair], vector["input"]["id_outputs"])
    check(vector, run, official(run, "revisit")["cases"][0]["identity"])


@vectors(BENCHMARK, "revisit")
def test_revisit(vector, tmp_path):
    for name, recipe in vector["input"]["images"].items():
        paint(tmp_path / name, recipe)
    run = imported(tmp_path, "revisit", vector["input"]["cases"], vector["input"]["evidence"])
    check(vector, run, official(run, "revisit"))


@vectors(BENCHMARK, "single_agent")
def test_single_agent_control_consistency(vector):
    paths = [track(poses).path for poses in vector["input"]["reference_poses"]]
    if vector["expected"].get("error"):
        with pytest.raises(ValueError, match="3 poses"):
            control_consistency(*paths)
    else:
        assert_matches(control_consistency(*paths), vector["expected"], 1e-3)


def navigation_result(folder, given, metric):
    case = write_navigation(folder, folder / "poses" / "m", "n1", given)
    data = write(folder / "cases.json", {"cases": [case]})
    settings = {"pose_gap_seconds": given.get("pose_gap_seconds", 0)}
    run = worldgauge.import_results(
        BENCHMARK, folder / "poses", data, folder / "run", settings=settings
    )
    return official(run, "navigation")["cases"][0]["models"]["m"]["metrics"][metric]


@vectors(BENCHMARK, "control_isolation")
def test_control_isolation(vector, tmp_path):
    result = navigation_result(tmp_path, vector["input"], "control_isolation")
    assert_matches(result, vector["expected"], 1e-3)


@vectors(BENCHMARK, "motion_fairness")
def test_motion_fairness(vector, tmp_path):
    result = navigation_result(tmp_path, vector["input"], "coordination_fairness")
    mended = {"score": None, "status": "not_evaluable", "cause": "key_hold_lost"}
    assert_matches(result, mended if vector.get("fault") == 2 else vector["expected"], 1e-3)


@vectors(BENCHMARK, "angle_proxy")
def test_angle_proxy(vector):
    assert_matches(proxy_angles(np.array(vector["input"]["homography"], float)), vector["expected"])
