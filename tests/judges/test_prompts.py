import re
from pathlib import Path

import pytest

import worldgauge
from worldgauge.core.errors import SetupError
from worldgauge.judges.config import JudgeOptions, open_judging
from worldgauge.judges.prompts import Prompts


@pytest.fixture
def prompts(tmp_path):
    folder = tmp_path / "built-in"
    folder.mkdir()
    (folder / "door.txt").write_text('# version: 3\n\nIs $thing open? Reply {"open": true}.\n')
    (folder / "system.txt").write_text("# version: 1\nBe fair.")
    return Prompts("bench", folder)


def judge(overrides=None):
    return open_judging(JudgeOptions(judge="openai/any", prompts=overrides))


def overriding(tmp_path, name, text):
    path = tmp_path / "mine" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-16")
    return judge(tmp_path / "mine")


def test_values_go_in_as_they_are_and_the_version_is_recorded(prompts):
    judging = judge()
    text = judging.prompt(prompts, "door", thing="the $thing {0}")
    assert text == 'Is the $thing {0} open? Reply {"open": true}.'
    assert judging.usage()["prompt_versions"] == {"bench/door": "3"}


@pytest.mark.parametrize("name", ["door.txt", "bench/door.txt"])
def test_an_override_replaces_one_prompt_and_marks_the_run(prompts, tmp_path, name):
    judging = overriding(tmp_path, name, "Bet $5 on $thing.")
    assert judging.prompt(prompts, "door", thing="it") == "Bet $5 on it."
    assert judging.prompt(prompts, "system") == "Be fair."
    edited = overriding(tmp_path, name, "Bet $6 on $thing.")
    assert len({j.describe()["prompts"] for j in (judging, edited, judge())}) == 3


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("dor.txt", "Open?", r"dor\.txt overrides nothing"),
        ("other/door.txt", "Open?", "no prompts for bench"),
        ("door.txt", "Is $thng open?", r"door\.txt uses \$thng, but this prompt has \$thing"),
        ("door.txt", "# version: 2\n", r"door\.txt is empty"),
        ("door.md", "Open?", r"no \.txt prompt files"),
    ],
)
def test_a_mistaken_override_is_refused(prompts, tmp_path, name, text, message):
    with pytest.raises(SetupError, match=message):
        overriding(tmp_path, name, text).prompt(prompts, "door", thing="it")


def test_every_built_in_prompt_has_a_version():
    files = list(Path(worldgauge.__file__).parent.glob("**/prompts/*.txt"))
    assert files
    assert [f for f in files if not re.match(r"# version: \d+\n", f.read_text("utf-8"))] == []
