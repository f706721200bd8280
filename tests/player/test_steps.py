import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.vectors import load, vectors

from worldgauge.worlds.navigation import KEYS
from worldgauge.worlds.player.steps import (
    BadStep,
    Step,
    parse_action,
    parse_key,
    parse_step,
)


def as_step(entry):
    return Step(tuple(map(parse_key, entry["keys"])), entry["ms"])


@vectors("playworld", "action_steps", lambda vector: vector["name"] != "wait")
def test_one_parser_reads_what_any_of_the_references_reads(vector):
    step, expected = parse_step(vector["input"]["step"]), vector["expected"]
    assert [Step(step.keys, step.ms)] * step.repeats == list(map(as_step, expected["genie3"]))
    if "error" not in expected["base"]:
        assert step == as_step(expected["base"])


def test_a_bare_wait_lasts_one_unit_like_any_other_token():
    """The reference's parsers give it 850 ms, 0 ms or an error."""
    assert parse_step("wait", unit_ms=1500) == Step((), 1500)


def test_actions_keep_their_counts():
    for vector in load("playworld", "action_strings")[:5]:
        steps = parse_action(vector["input"]["action"])
        read = [["+".join(step.keys).upper() or "WAIT", step.repeats] for step in steps]
        assert read == vector["expected"]["sana"]["segments"]


def test_chords_bare_tokens_and_seconds_are_not_lost():
    assert parse_action("w+d*4 -> a -> d*2.5s -> interact(climb up)*2", 100) == (
        Step(("W", "D"), 100, 4),
        Step(("A",), 100),
        Step(("D",), 2500),
        Step(("space",), 100, 2),
    )


@pytest.mark.parametrize("text", ["fly*2", "hold(W)", "hold(W,0ms)", "w*0", "w*999999", "w+", "*3"])
def test_what_is_not_a_step_is_refused(text):
    with pytest.raises(BadStep, match=r"not a step|must last"):
        parse_step(text)


@given(
    st.lists(st.sampled_from(KEYS), unique=True, max_size=3),
    st.integers(1, 20_000),
    st.integers(1, 30),
)
def test_a_written_step_reads_back(keys, ms, repeats):
    step = Step(tuple(keys), ms, repeats)
    assert parse_step(str(step)) == step
