"""Anthropic's Messages API."""

from collections.abc import Mapping, Set
from typing import ClassVar

from worldgauge.judges.media import fit_image
from worldgauge.judges.messages import Image, Part, Reply, Request, Usage
from worldgauge.judges.providers.base import without
from worldgauge.judges.providers.sdk import Json, Sdk, SdkProvider, tokens

_PATH = "/v1/messages"
# The longest side that the API accepts, which falls once a request has many images.
_MANY_IMAGES, _SIDE_AMONG_FEW, _SIDE_AMONG_MANY = 20, 8000, 2000
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Anthropic(SdkProvider):
    default_url = "https://api.anthropic.com"
    url_variables = ("ANTHROPIC_BASE_URL",)
    key_variables = ("ANTHROPIC_API_KEY",)
    requires = ("anthropic",)
    most_images = 100
    droppable: ClassVar[Mapping[str, tuple[str, ...]]] = {"temperature": ("temperature",)}

    def connect(self) -> Sdk:
        import anthropic
        import httpx2

        url = self.endpoint.url.removesuffix("/messages").removesuffix("/v1")
        # Recent SDKs send a bearer token alone, which compatible gateways may not read.
        key, headers = self.endpoint.key, {"X-Api-Key": self.endpoint.key}
        client = anthropic.Anthropic(
            api_key=key, base_url=url, max_retries=0, default_headers=headers
        )
        return Sdk(client, httpx2.Response, anthropic.APIStatusError, anthropic.APIConnectionError)

    def write(self, request: Request, dropped: Set[str]) -> tuple[str, Json]:
        images = sum(isinstance(part, Image) for part in request.parts)
        side = _SIDE_AMONG_MANY if images > _MANY_IMAGES else _SIDE_AMONG_FEW
        body = {
            "model": self.endpoint.model,
            "system": request.system or None,
            "messages": [{"role": "user", "content": [_block(p, side) for p in request.parts]}],
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
        }
        return _PATH, without(body, dropped)

    def read(self, body: Json) -> Reply:
        stop = body.get("stop_reason")
        return Reply(
            text="".join(block["text"] for block in body["content"] if block["type"] == "text"),
            model=str(body.get("model") or ""),
            usage=Usage(tokens(body, *_INPUT_COUNTS), tokens(body, "output_tokens")),
            cut_off=stop in ("max_tokens", "model_context_window_exceeded"),
            refusal="refusal" if stop == "refusal" else "",
        )


def _block(part: Part, longest_side: int) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    assert isinstance(part, Image), "videos reach this provider as frames"
    image = fit_image(part, longest_side)
    source = {"type": "base64", "media_type": image.mime_type, "data": image.base64()}
    return {"type": "image", "source": source}
