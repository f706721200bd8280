"""`fetch`, `doctor`, and a `reference` run from a user's weights folder."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import transnetv2_pytorch
from support.backbones import walk
from support.hub_server import serve_hub

import worldgauge
from worldgauge import cli
from worldgauge.api.readiness.needs import needs
from worldgauge.api.readiness.trials import TRIALS
from worldgauge.benchmarks import benchmark_names, find_benchmark
from worldgauge.engine.benchmark import JUDGE
from worldgauge.perception.catalog import built_in_backbones
from worldgauge.video.encode import write_video

WEIGHTS = "meituan-longcat/WBench-weights"


@pytest.fixture
def fetch(tmp_path):
    """Starts the command in a process of its own, with an empty hub cache."""

    def start(address, *arguments):
        variables = {k: v for k, v in os.environ.items() if not re.match("HF_|.*_WEIGHTS", k)}
        variables |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hf")}
        command = [sys.executable, "-c", "from worldgauge.cli import main; main()", "fetch"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*command, *map(str, arguments)], env=variables, text=True, **pipes)

    return start


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """A `WBench-weights` folder with a real TransNet V2 and a damaged RAFT, and nothing else."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("WBENCH_WEIGHTS_DIR", str(tmp_path))
    for name in ("transnetv2", "raft"):
        (tmp_path / name).mkdir()
    real = Path(transnetv2_pytorch.__file__).with_name("transnetv2-pytorch-weights.pth")
    (tmp_path / "raft" / "raft-things.pth").write_bytes(real.read_bytes()[:999])
    return Path(shutil.copy(real, tmp_path / "transnetv2"))


def test_commands_that_start_together_download_once_and_report_what_failed(fetch):
    files = {"raft/raft-things.pth": b"x" * 10**6, "amt/amt-s.pth": b"unasked"}
    with serve_hub({WEIGHTS: files}) as (address, sent):
        arguments = "wbench", "--profile=reference", "--metrics=segment_continuity,dynamic_degree"
        processes = [fetch(address, *arguments) for _ in range(2)]
        outputs = [process.communicate() for process in processes]
    assert sent == ["raft/raft-things.pth"]
    assert [process.returncode for process in processes] == [2, 2]
    assert any(re.search(r"21 +BSD-3-Clause.*Fetched raft", out, re.S) for out, _ in outputs)
    assert all("not fetched" in errors and "Traceback" not in errors for _, errors in outputs)


def test_a_dataset_is_sized_then_downloaded_and_unpacked(fetch, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner.txt", "text")
    files = {
        "data/a.json": b" " * 2 * 10**6,
        "splits/b": b" " * 10**6,
        "more.zip": packed.getvalue(),
    }
    arguments = "wbench", "--metrics", "temporal_flickering", "--out", tmp_path / "data"
    with serve_hub({"meituan-longcat/WBench": files}) as (address, sent):
        assert re.search(
            r"WBench +2 +mit", fetch(address, *arguments, "--dry-run").communicate()[0]
        )
        assert not sent
        process = fetch(address, *arguments)
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    assert sorted(sent) == ["data/a.json", "more.zip"]
    assert (tmp_path / "data" / "more" / "inner.txt").read_text() == "text"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fetch", "--out", "here"], "Name the benchmark"),
        (["fetch", "wbench", "--metrics", "dynamic"], "Unknown wbench metric"),
        (["fetch", "--backbone", "raft"], "Unknown backbone"),
        (["doctor", "--profile", "refrence"], "Did you mean reference"),
    ],
)
def test_wrong_usage(arguments, message, capsys):
    assert cli.run(arguments) == 2
    assert message in capsys.readouterr().err


def test_doctor_names_cures_tries_what_is_ready_and_shows_no_key(weights, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-this-test")
    assert cli.run(["doctor", "wbench", "--profile", "reference", "--run"]) == 1
    printed = capsys.readouterr().out
    for line in (
        r"transnetv2 +ready +cut chance 0\.0",
        r"raft-things +failed .*raft-things\.pth is not the checkpoint",
        r"dreamsim +not ready +run `worldgauge fetch --backbone dreamsim`",
        r"openai +ready +OPENAI_API_KEY is set",
    ):
        assert re.search(line, printed)
    assert "made-up" not in printed


def test_a_reference_run_scores_what_it_has_weights_for_and_skips_the_rest(weights, tmp_path):
    write_video(tmp_path / "cut.mp4", [*walk(0).rgb[:14], *walk(1).rgb[:14]], 16)
    metrics = "segment_continuity,background_consistency,dynamic_degree"
    run = worldgauge.evaluate_videos(
        [tmp_path / "cut.mp4"], out=tmp_path / "run", profile="reference", metrics=metrics
    )
    records = {record.metric: record for record in run.records}
    assert records["segment_continuity"].value == 0
    assert run.summary["metrics"]["segment_continuity"]["fidelity"] == "exact"
    assert records["background_consistency"].status == "skipped"
    assert "worldgauge fetch" in records["background_consistency"].reason
    assert records["dynamic_degree"].status == "failed"
    stored = json.dumps(json.loads((tmp_path / "run" / "run.json").read_text()))
    assert hashlib.sha256(weights.read_bytes()).hexdigest() in stored


@pytest.mark.parametrize("benchmark", benchmark_names())
def test_every_role_names_a_backbone_of_its_kind_with_a_trial_and_a_row_in_the_docs(benchmark):
    page = (Path(__file__).parents[2] / "docs" / "backbones.md").read_text()
    table = "".join(line for line in page.splitlines() if line.startswith("|"))
    for role in find_benchmark(benchmark).roles.values():
        for name in {role.lite, role.reference} - {None, JUDGE}:
            assert built_in_backbones()[name].kind == role.kind
            assert role.kind in TRIALS
            assert f"`{name}`" in table


def test_a_backbone_brings_those_that_it_starts_from():
    names = [backbone.name for backbone in needs(["wbench"], "lite", ["geometric_consistency"])]
    assert names == ["stereo-depth", "feature-tracker"]
