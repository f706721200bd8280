"""Everything that a user can choose about an evaluation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from worldgauge.core.errors import SetupError
from worldgauge.core.plugins import unknown
from worldgauge.judges.config import JudgeOptions

Profile = Literal["lite", "reference"]
Rules = Literal["published", "corrected"]
Phase = Literal["all", "precompute", "gpu", "vlm", "report"]


@dataclass(frozen=True, kw_only=True)
class Options:
    data: Path | None = None
    videos: Path | None = None
    model: str | None = None
    artifacts: Path | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The benchmark's own, which it validates."""

    metrics: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    split: str | None = None
    limit: int | None = None
    subset: int | None = None

    profile: Profile = "lite"
    rules: Rules = "published"
    backbones: Mapping[str, str] = field(default_factory=dict)
    judge: JudgeOptions = field(default_factory=JudgeOptions)

    phase: Phase = "all"
    cache: Path | None = None
    workers: int | None = None
    """How many worker processes. With none, signals are computed in this process."""

    gpus: tuple[int, ...] = ()
    ray: str | None = None
    timeout: float = 3600
    """Seconds that a worker process may spend on one case before it counts as hung."""

    def __post_init__(self) -> None:
        for name, choices in (("profile", Profile), ("rules", Rules), ("phase", Phase)):
            if getattr(self, name) not in get_args(choices):
                raise unknown(name, getattr(self, name), get_args(choices))
        for name in ("limit", "subset", "workers", "timeout"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise SetupError(f"--{name} must be above 0, not {value}.")

    def data_folder(self) -> Path:
        return _existing(self.data, "--data", "the dataset, which `worldgauge fetch` downloads")

    def video_folder(self) -> Path:
        return _existing(self.videos, "--videos", "the folder of generated videos")


def _existing(path: Path | None, flag: str, what: str) -> Path:
    if path is None:
        raise SetupError(f"{flag} is missing. Point it at {what}.")
    if not path.exists():
        raise SetupError(f"{flag} {path} does not exist. Point it at {what}.")
    return path
