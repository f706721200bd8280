"""How a run's judge is chosen, and what the engine needs from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol


@dataclass(frozen=True)
class JudgeOptions:
    """The judge's command-line flags. The engine passes them on unread, but for `concurrency`."""

    judge: str | None = None
    url: str | None = None
    api_key_env: str | None = None
    retries: int = 5
    concurrency: int = 8
    repeats: int = 1
    max_calls: int | None = None
    prompts: Path | None = None


class Judging(Protocol):
    """A run's judge. Metrics get it from `setup.judge()` and put it into the signals they await.

    The engine makes it with `open_judging(options, official) -> Judging | None`, where `official`
    is the benchmark's `PROVIDER/MODEL`. That call must be cheap: no SDK import and no request.
    """

    @property
    def is_official(self) -> bool:
        """Whether this is the benchmark's own judge (fidelity `reworded`, else `stand_in`)."""

    def check(self) -> None:
        """Raise `SetupError` if calls cannot be made (no key, no SDK). Sends nothing."""

    def describe(self) -> dict[str, Any]:
        """For `run.json`; never a secret. Runs whose descriptions differ are not comparable."""

    def usage(self) -> dict[str, Any]:
        """Calls, tokens and dropped parameters so far, for `run.json`."""

    def close(self) -> None:
        """Stop waiting and retrying: the run is over or interrupted."""
