"""A question to the judge, as a signal that the engine schedules and caches."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias

from worldgauge.core.content import Content
from worldgauge.core.errors import InputFailure
from worldgauge.core.signals import Context, Signal
from worldgauge.judges.answers import AnswerT
from worldgauge.judges.client import Client, Exchange
from worldgauge.judges.media import as_media
from worldgauge.judges.messages import Image, Part, Request
from worldgauge.video.evidence import Pictures


@dataclass(frozen=True)
class Captioned:
    """Pictures that each follow a line of text: one caption apiece, or one pattern for all.

    A pattern may use `{number}` (from 1), `{frame}` and `{time}`, as in `"At {time:.1f} s:"`.
    """

    pictures: Signal[Pictures]
    captions: tuple[str, ...] | str


Evidence: TypeAlias = "str | bytes | Content | Captioned | Signal[Any]"
"""Text, an encoded image or MP4, a file, or a signal that gives `Pictures` or a tuple of those."""


@dataclass(frozen=True)
class Expected(Generic[AnswerT]):
    """The type of an answer, with the facts of the case that its validators need, as JSON."""

    answer: type[AnswerT]
    context_json: str = "{}"

    def read(self, text: str) -> AnswerT:
        return self.answer.read(text, json.loads(self.context_json))

    def cache_identity(self) -> object:
        return [self.answer.__name__, self.answer.format_version, self.context_json]


@dataclass(frozen=True)
class Ask(Signal[Exchange]):
    """One question. `Judging.ask` builds it and turns its reply into the typed answer."""

    lane = "judge"

    client: Client
    name: str
    parts: tuple[Evidence, ...]
    expected: Expected[Any]
    system: str = ""
    temperature: float | None = 0.0
    max_tokens: int = 1024
    repeat: int = 0
    timeout: float = field(default=300.0, compare=False)

    def compute(self, context: Context) -> Exchange:
        return self.send(context)

    def send(self, context: Context | None, retries: int | None = None) -> Exchange:
        """Ask now. `context` is needed only if some of the parts are signals."""
        request = Request(
            parts=tuple(part for part, _ in _resolve(self.parts, context)),
            system=self.system,
            temperature=self.temperature,
            max_tokens=self.max_tokens,
            timeout=self.timeout,
            shape=self.expected.answer.shape(json.loads(self.expected.context_json)),
        )
        return self.client.ask(request, self.expected.read, retries)

    def transcript(self, context: Context, value: Exchange | None) -> dict[str, Any]:
        """What was asked and answered, for the viewer. A dry run has no `value`."""
        asked = {
            "name": self.name,
            "repeat": self.repeat,
            "system": self.system,
            "parts": [_shown(part, frame) for part, frame in _resolve(self.parts, context)],
        }
        if value is None:
            return asked | {"reply": None, "answer": None, "usage": None}
        return asked | {
            "reply": value.reply,
            "answer": self.expected.read(value.reply).model_dump(mode="json", by_alias=True),
            "usage": {
                "input_tokens": value.input_tokens,
                "output_tokens": value.output_tokens,
                "calls": value.calls,
            },
            "model": value.model,
            "notes": list(value.notes),
        }


def _resolve(evidence: Any, context: Context | None) -> Iterator[tuple[Part, int | None]]:
    """The parts of a request, each with the index of its frame if it is one."""
    match evidence:
        case str():
            if evidence.strip():
                yield evidence, None
        case bytes():
            yield as_media(evidence), None
        case tuple() | list():
            for item in evidence:
                yield from _resolve(item, context)
        case Content(path):
            try:
                yield as_media(path.read_bytes(), path), None
            except OSError as error:
                raise InputFailure(f"{path} cannot be read: {error.strerror}") from None
        case Signal() if context is not None:
            yield from _resolve(context.value(evidence), context)
        case Captioned(signal, captions) if context is not None:
            pictures = context.value(signal)
            if isinstance(captions, str):
                moments = enumerate(zip(pictures.indices, pictures.times, strict=True), start=1)
                captions = tuple(
                    captions.format(number=n, frame=i, time=t) for n, (i, t) in moments
                )
            for caption, picture in zip(captions, _resolve(pictures, context), strict=True):
                yield caption, None
                yield picture
        case Pictures(images, indices):
            yield from zip(map(Image, images), indices, strict=True)
        case _:
            raise TypeError(f"a {type(evidence).__name__} cannot be shown to a judge")


def _shown(part: Part, frame: int | None) -> dict[str, Any]:
    if isinstance(part, str):
        return {"text": part}
    return {"image": part.data, "frame": frame} if isinstance(part, Image) else {"video": part.data}
