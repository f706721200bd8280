"""What MSVBench's questions share: the judge's settings, the footage and the prompts."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from worldgauge.benchmarks.msvbench.shots import Shot
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import AnswerT, LinesAnswer
from worldgauge.judges.ask import Evidence
from worldgauge.judges.prompts import Prompts
from worldgauge.judges.schemas import Schema, keyed
from worldgauge.video.evidence import EncodedClip
from worldgauge.video.sampling import Every

PROMPTS = Prompts("msvbench", Path(__file__).parent / "prompts")

ZeroToFive = Annotated[int, Field(ge=0, le=5)]

_MOST_TOKENS = 4096
"""The benchmark's judge thinks first, and that counts towards the limit."""


class Grade(LinesAnswer):
    justification: str = ""
    score: ZeroToFive


def clip_of(shot: Shot) -> EncodedClip:
    """Await it beside the question that comes first, so that it shares the shot's one decode."""
    return EncodedClip(*shot.frames(Every()), short_side=720)


async def ask(
    setup: Setup,
    name: str,
    answer: type[AnswerT],
    *,
    shown: Iterable[Evidence] = (),
    context: Mapping[str, Any] | None = None,
    max_tokens: int = _MOST_TOKENS,
    **values: object,
) -> AnswerT:
    """Puts `prompts/<name>.txt`. A question without footage is the same for every method, so its
    cached answer gives them all the same targets."""
    judge = setup.judge()
    parts = [*shown, judge.prompt(PROMPTS, name, **values)]
    return await judge.ask(
        name, parts, answer, context=context, temperature=None, max_tokens=max_tokens
    )


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def list_of(item: Any, least: int, most: int) -> Schema:
    """For `narrow`: a list of so many items."""
    items = keyed(["item"], item)["properties"]["item"]
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def plain(name: str) -> str:
    """A name as it is compared: judges do not keep to case or spacing."""
    return " ".join(name.replace("_", " ").casefold().split())


def require_one_of(asked: Sequence[str], answered: Iterable[str]) -> None:
    """A name that a reply leaves out counts as not seen, but one with none of them is no answer."""
    if asked and {*map(plain, asked)}.isdisjoint(map(plain, answered)):
        raise ValueError(
            f"must have an entry for each name as it was spelled, such as {asked[0]!r}"
        )
