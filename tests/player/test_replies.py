import pytest
from support.vectors import vectors

from worldgauge.judges.answers import InvalidAnswer
from worldgauge.worlds.player.mission import Mission
from worldgauge.worlds.player.provenance import align
from worldgauge.worlds.player.replies import Decision, HoldVerdict
from worldgauge.worlds.player.steps import Step, parse_key, parse_steps
from worldgauge.worlds.player.style import PlayStyle


def as_steps(entries):
    return [Step(tuple(map(parse_key, entry["keys"])), entry["ms"]) for entry in entries]


@vectors("playworld", "agent_reply")
def test_decisions(vector):
    text, expected = vector["input"]["text"], vector["expected"]
    if "error" in expected:
        with pytest.raises(InvalidAnswer):
            Decision.read(text)
    else:
        decision = Decision.read(text)
        assert decision.status == expected["status"]
        assert decision.steps() == as_steps(expected["actions"])


@vectors("playworld", "hold_reply")
def test_verdicts_during_a_hold(vector):
    text, expected = vector["input"]["text"], vector["expected"]
    if "error" in expected:
        with pytest.raises(InvalidAnswer):
            HoldVerdict.read(text)
    else:
        verdict = HoldVerdict.read(text)
        assert expected == {
            "decision": verdict.decision,
            "extend_ms": verdict.extension_ms(2400),
            "skip": verdict.skips,
            "next": [[step.keys[0].lower(), step.ms] for step in verdict.follow_ups(450)],
        }


@vectors("playworld", "provenance")
def test_provenance(vector):
    given, expected = vector["input"], vector["expected"]
    aligned = align(parse_steps(given["planned"]), parse_steps(given["executed"]))
    assert aligned == (expected["executed"], expected["deleted"])


@vectors("playworld", "action_steps", lambda vector: vector["name"] != "wait")
@pytest.mark.parametrize("site", ["happyoyster", "hyworld2"])
def test_each_site_plays_a_step_at_its_own_pace(vector, site):
    plan = Mission("Walk.", steps=(vector["input"]["step"],)).plan(PlayStyle.for_world(site))
    expected = vector["expected"][site]
    if "error" in expected:
        assert len(plan) == 1, "what that site's own parser refuses is read too"
    else:
        assert list(plan) == as_steps(expected)


@vectors("playworld", "action_strings", lambda vector: vector["name"] != "chord (fault)")
def test_hyworld2_reads_the_counts(vector):
    steps = tuple(vector["input"].get("action_sequence_steps", ["hold(E,450ms)"]))
    mission = Mission("Walk.", steps=steps, action=vector["input"]["action"])
    plan = mission.plan(PlayStyle.for_world("hyworld2"))
    assert list(plan) == as_steps(vector["expected"]["hyworld2"])


def test_a_users_setting_beats_the_sites_even_at_its_default():
    style = PlayStyle.for_world("happyoyster", PlayStyle(hold_scale=1))
    assert Mission("Spin round.", action="→*4").plan(style) == (Step(("right",), 1800 + 1300),)
