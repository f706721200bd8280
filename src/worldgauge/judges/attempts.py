"""One question's way through its attempts: what has gone wrong, and how the next one differs."""

import random
from dataclasses import dataclass, field, replace

from worldgauge.judges import media
from worldgauge.judges.faults import ProviderError, brief
from worldgauge.judges.messages import Image, Reply, Request, Usage, Video
from worldgauge.judges.providers.base import Provider

FIRST_WAIT, LONGEST_BACKOFF = 0.5, 30.0
#: Unusable replies are paid for, so they get fewer tries than outages do.
MOST_UNUSABLE_REPLIES = 3


@dataclass
class Attempts:
    provider: Provider
    request: Request
    retries: int
    dropped: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    calls: int = 0
    failures: int = 0
    is_reduced: bool = False
    _unusable_replies: int = 0
    _reminder: tuple[str, ...] = ()

    def next_request(self) -> Request:
        """The question as this provider can take it now."""
        parts = self.request.parts
        if self._has_video and (not self.provider.takes_video or "video" in self.dropped):
            parts = media.videos_as_frames(parts)
            self.notes.append("video sent as frames")
        images = sum(isinstance(part, Image) for part in parts)
        if (most := self.provider.most_images) and images > most:
            parts = media.thinned(parts, most)
            self.notes.append(f"the model saw {most} of {images} images")
        self.request = replace(self.request, parts=parts)
        return replace(self.request, parts=(*parts, *self._reminder))

    def rejected_parameter(self, error: ProviderError) -> str | None:
        absent = {
            "video": not self._has_video,
            "temperature": self.request.temperature is None,
            "response_format": not self.request.wants_json,
            "response_mime_type": not self.request.wants_json,
        }
        sent = {
            name: words
            for name, words in self.provider.droppable.items()
            if name not in self.dropped and not absent.get(name)
        }
        return error.rejected(sent)

    def reduce_media(self) -> None:
        self.request = replace(self.request, parts=tuple(map(media.reduced, self.request.parts)))
        self.is_reduced = True
        self.notes.append(f"media reduced to {media.REDUCED_SHORT_SIDE}p after HTTP 413")

    def wait_after(self, error: ProviderError) -> float:
        if error.retry_after is not None:
            return error.retry_after
        backoff = min(FIRST_WAIT * 2.0 ** min(self.failures, 16), LONGEST_BACKOFF)
        return backoff * random.uniform(0.75, 1.25)

    def ask_again(self, reply: Reply, problem: str) -> bool:
        """Take note of an unusable reply. False if no attempt is left."""
        self._unusable_replies += 1
        self.failures += 1
        self.notes.append(f"asked again: {brief(problem)}")
        if reply.cut_off:
            self.request = replace(self.request, max_tokens=4 * self.request.max_tokens)
        elif reply.text.strip() and not reply.refusal:
            self._reminder = (
                f"An earlier reply to this could not be used ({problem}). "
                "Answer in exactly the format asked for.",
            )
        return self.failures <= self.retries and self._unusable_replies < MOST_UNUSABLE_REPLIES

    @property
    def _has_video(self) -> bool:
        return any(isinstance(part, Video) for part in self.request.parts)
