import subprocess
import sys

import pytest
from support.judge_server import JudgeServer

from worldgauge.core.errors import SetupError
from worldgauge.judges.answers import TextAnswer
from worldgauge.judges.config import JudgeOptions, open_judging

WBENCH = "ark/doubao-seed-2-0-lite-260215"
PAWBENCH = "openrouter/google/gemini-3.5-flash"
PLAYWORLD = "gemini/gemini-3.1-pro"


def opened(official=WBENCH, **options):
    return open_judging(JudgeOptions(**options), official)


def test_a_vendors_key_alone_chooses_no_judge(key, monkeypatch):
    assert opened() is None
    monkeypatch.setenv("VLM_API_KEY", key)
    assert opened(PLAYWORLD) is None


@pytest.mark.parametrize("official", [WBENCH, PAWBENCH, PLAYWORLD])
def test_official_is_the_benchmarks_own(official):
    judging = opened(official, judge="official")
    assert "{provider}/{model}".format(**judging.describe()) == official
    assert judging.is_official
    assert not opened(official, judge="openai/other").is_official


def test_the_official_model_is_official_through_a_gateway():
    assert opened(PAWBENCH, judge="gemini/gemini-3.5-flash").is_official


@pytest.mark.parametrize(("route", "field"), [("ark", "input"), ("ark-chat", "messages")])
def test_wbenchs_variables(route, field, monkeypatch):
    with JudgeServer("Hello", key="key-for-wbench") as server:
        monkeypatch.setenv("VLM_API_KEY", "key-for-wbench\n")
        monkeypatch.setenv("VLM_API_URL", server.url(route))
        opened().ask_now(["?"], TextAnswer)
        monkeypatch.setenv("VLM_MODEL_NAME", "another")
        opened().ask_now(["?"], TextAnswer)
    assert [call.model for call in server.calls] == ["doubao-seed-2-0-lite-260215", "another"]
    assert field in server.calls[0].body
    assert not opened().is_official


def test_pawbenchs_flags(key, monkeypatch):
    monkeypatch.setenv("PAWBENCH_VLM_API_KEY", "the-default-key")
    monkeypatch.setenv("TEAM_KEY", "the-named-key")
    with JudgeServer("Hello") as server:
        for variable in (None, "TEAM_KEY"):
            judging = opened(PAWBENCH, url=server.url() + "//", model="a/b", api_key_env=variable)
            judging.ask_now(["?"], TextAnswer)
    assert [call.key for call in server.calls] == ["the-default-key", "the-named-key"]
    assert server.calls[0].model == "a/b"


def test_a_key_for_one_vendor_is_never_sent_to_another(monkeypatch):
    monkeypatch.setenv("VLM_API_KEY", "key-for-wbench")
    with pytest.raises(SetupError, match="Set GEMINI_API_KEY"):
        opened(judge="gemini/any").check()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge": "opneai/gpt"}, "Did you mean openai"),
        ({"judge": "json:JSONDecoder/a"}, "not a subclass"),
        ({"judge": "openai"}, "--judge openai/MODEL"),
        ({"judge": "openai/gpt"}, "Set OPENAI_API_KEY"),
        ({"judge": "official", "official": None}, "no official judge"),
        ({"url": "http://127.0.0.1:1"}, "Add --judge"),
        ({"judge": "openai/a", "url": "localhost:8000"}, "must look like"),
        ({"judge": "openai/a", "url": "http://[::1"}, "must look like"),
        ({"judge": "openai/a", "url": "http://me:secret@127.0.0.1/v1"}, "must look like"),
        ({"judge": "openai/a", "url": "http://127.0.0.1/v1?key=secret"}, "must look like"),
        ({"judge": "openai/a", "api_key_env": "TEAM_KEY"}, "Set TEAM_KEY"),
        ({"judge": "openai/a", "api_key_env": "sk-secret"}, "rather than the key"),
        ({"judge": "openai/a", "api_key_env": "MANGLED_KEY"}, "Copy the key again"),
        ({"judge": "openai/a", "repeats": 0}, "--judge-repeats"),
    ],
)
def test_a_wrong_set_up_names_the_cure_and_no_secret(options, message, monkeypatch):
    monkeypatch.setenv("MANGLED_KEY", "secret\nline")
    with pytest.raises(SetupError, match=message) as error:
        opened(**options).check()
    assert "secret" not in str(error.value)


def test_a_users_own_provider(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from worldgauge.judges.messages import Reply\n"
        "from worldgauge.judges.providers.base import Provider\n"
        "class Echo(Provider):\n"
        "    def send(self, request, dropped):\n"
        "        return Reply(f'{self.endpoint.model}: {request.parts[0]}')\n"
    )
    judging = opened(judge=f"{tmp_path}/mine.py:Echo/org/small")
    assert judging.ask_now(["Hi"], TextAnswer)[0].text == "org/small: Hi"


def test_opening_a_judge_imports_nothing_heavy():
    script = (
        "import sys; from worldgauge.judges.config import *\n"
        "from worldgauge.judges.providers import BUILT_IN\n"
        "for name in BUILT_IN: open_judging(JudgeOptions(judge=name + '/a/b')).describe()\n"
        "heavy = {'openai', 'anthropic', 'google.genai', 'volcenginesdkarkruntime', 'torch'}\n"
        "assert not heavy & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
