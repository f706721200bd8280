"""The keyword arguments that the evaluating functions share. Each is the flag of the same name."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from worldgauge.core.errors import SetupError
from worldgauge.engine.options import Options, Phase, Profile, Rules
from worldgauge.judges.config import JudgeOptions

PathLike: TypeAlias = str | os.PathLike[str]


class Choices(TypedDict, total=False):
    model: str | None
    metrics: str | Iterable[str] | None
    cases: str | Iterable[str | int] | None
    split: str | None
    limit: int | None
    subset: int | None
    profile: Profile
    rules: Rules
    backbones: Mapping[str, str] | None
    artifacts: PathLike | None
    settings: Mapping[str, Any] | None
    judge: str | None
    judge_model: str | None
    judge_url: str | None
    judge_api_key_env: str | None
    judge_retries: int | None
    judge_concurrency: int | None
    judge_repeats: int | None
    max_calls: int | None
    prompts: PathLike | None
    phase: Phase
    cache: PathLike | None
    workers: int | None
    gpus: str | Iterable[int] | None
    ray: str | None
    timeout: float | None


def as_path(path: PathLike) -> Path:
    return Path(path).expanduser()


def as_options(
    choices: Choices, data: PathLike | None = None, videos: PathLike | None = None
) -> Options:
    if strange := sorted(choices.keys() - Choices.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {strange[0]!r}")
    everything = {**choices, "data": data, "videos": videos}
    given: dict[str, Any] = {name: v for name, v in everything.items() if v is not None}
    for name in given.keys() & {"data", "videos", "artifacts", "prompts", "cache"}:
        given[name] = as_path(given[name])
    for name in given.keys() & {"metrics", "cases", "gpus"}:
        given[name] = _names(name, given[name])
    if not all(gpu.isdecimal() for gpu in given.get("gpus", ())):
        raise SetupError("--gpus takes device numbers, such as 0,1.")
    given["gpus"] = tuple(map(int, given.get("gpus", ())))
    judged = [
        name for name in given if name.startswith("judge") or name in ("max_calls", "prompts")
    ]
    judge = JudgeOptions(**{name.removeprefix("judge_"): given.pop(name) for name in judged})
    return Options(**given, judge=judge)


def _names(flag: str, value: str | Iterable[object]) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value
    names = tuple(dict.fromkeys(filter(None, (str(item).strip() for item in items))))
    if not names:
        raise SetupError(f"--{flag} names nothing. Give a comma-separated list, or leave it out.")
    return names
