from dataclasses import dataclass
from pathlib import Path

import pytest
from support.tiny_benchmark import SPEC
from support.videos import panning, save

import worldgauge


@dataclass
class Bench:
    root: Path

    @property
    def videos(self):
        return self.root / "videos"

    @property
    def out(self):
        return self.root / "run"

    def evaluate(self, out=None, **choices):
        return worldgauge.evaluate(SPEC, None, self.videos, out or self.out, **choices)

    def command(self, *more, out=None):
        return ["eval", SPEC, "--videos", self.videos, "--out", out or self.out, *more]

    def work(self):
        """What has been done since the last call, without the models' loads."""
        return sorted(line for line in self.log() if not line.startswith("load"))

    def log(self):
        path = self.root / "log"
        lines = path.read_text().splitlines()
        path.write_text("")
        return lines

    def records(self, out=None):
        return ((out or self.out) / "records.jsonl").read_bytes()


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("TINY_LOG", str(tmp_path / "log"))
    (tmp_path / "log").touch()
    for seed, name in enumerate("abcd"):
        save(tmp_path / "videos" / f"{name}.mp4", panning(12, seed=seed))
    return Bench(tmp_path)


@pytest.fixture
def clean(bench):
    bench.evaluate(bench.root / "clean", cache=bench.root / "clean-cache")
    bench.log()
    return bench.records(bench.root / "clean")
