"""What MSVBench's questions share: the judge's settings, the footage and the prompts."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from worldgauge.benchmarks.msvbench.shots import Shot
from worldgauge.core.signals import Context, Signal
from worldgauge.engine.setup import Setup
from worldgauge.judges.answers import AnswerT, LinesAnswer
from worldgauge.judges.ask import Evidence
from worldgauge.judges.prompts import Prompts
from worldgauge.judges.schemas import Schema, keyed
from worldgauge.video.evidence import EncodedClip
from worldgauge.video.sampling import Every
from worldgauge.video.sheets import letterboxed

PROMPTS = Prompts("msvbench", Path(__file__).parent / "prompts")

ZeroToFive = Annotated[int, Field(ge=0, le=5)]

_MOST_TOKENS = 4096
"""The benchmark's judge thinks first, and that counts towards the limit."""

_MOVIE_CRF = 24


class Grade(LinesAnswer):
    justification: str = ""
    score: ZeroToFive


def clip_of(shot: Shot) -> EncodedClip:
    """Await it beside the question that comes first, so that it shares the shot's one decode."""
    return EncodedClip(*shot.frames(Every()), short_side=720)


@dataclass(frozen=True)
class Movie(Signal[bytes]):
    """The clips end to end, at the size and rate of the first."""

    clips: tuple[EncodedClip, ...]

    def compute(self, context: Context) -> bytes:
        import av

        from worldgauge.video.encode import Encoder

        output, encoder = io.BytesIO(), None
        for clip in self.clips:
            with av.open(io.BytesIO(context.value(clip)), "r") as container:
                stream = container.streams.video[0]
                own_rate = stream.guessed_rate or 24
                if encoder is None:
                    size, rate = (stream.width, stream.height), own_rate
                    encoder = Encoder(output, rate, size, _MOVIE_CRF)
                written = 0
                for count, frame in enumerate(container.decode(stream), start=1):
                    pixels = np.asarray(frame.to_ndarray(format="rgb24"), dtype=np.uint8)
                    while written < count * rate / own_rate:
                        encoder.push(letterboxed(pixels, size))
                        written += 1
        if encoder is not None:
            encoder.close()
        return output.getvalue()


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
