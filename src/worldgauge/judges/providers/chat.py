"""Chat completions: OpenAI, any compatible server, and OpenRouter."""

from collections.abc import Mapping, Set
from typing import ClassVar

from worldgauge.judges.faults import ProviderError
from worldgauge.judges.messages import Image, Part, Reply, Request, Usage
from worldgauge.judges.providers.base import without
from worldgauge.judges.providers.sdk import Json, Sdk, SdkProvider, tokens

CHAT_PATH = "/chat/completions"


class OpenAI(SdkProvider):
    default_url = "https://api.openai.com/v1"
    url_variables: ClassVar[tuple[str, ...]] = ("OPENAI_BASE_URL",)
    key_variables: ClassVar[tuple[str, ...]] = ("OPENAI_API_KEY",)
    requires = ("openai",)
    self_hosted = True
    droppable: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "temperature": ("temperature",),
        "max_tokens": ("max_tokens",),
        "response_format": ("response_format", "response format", "json_object", "json mode"),
    }

    def connect(self) -> Sdk:
        import httpx2
        import openai

        client = openai.OpenAI(
            api_key=self.endpoint.key or "unused",
            base_url=self.endpoint.url.removesuffix(CHAT_PATH),
            max_retries=0,
        )
        return Sdk(client, httpx2.Response, openai.APIStatusError, openai.APIConnectionError)

    def write(self, request: Request, dropped: Set[str]) -> tuple[str, Json]:
        # Compatible servers know the older name; OpenAI's reasoning models insist on the newer.
        limit = "max_completion_tokens" if "max_tokens" in dropped else "max_tokens"
        body = chat_body(self.endpoint.model, request) | {limit: request.max_tokens}
        return CHAT_PATH, without(body, dropped)

    def read(self, body: Json) -> Reply:
        return read_chat(body)


class OpenRouter(OpenAI):
    default_url = "https://openrouter.ai/api/v1"
    url_variables = ()
    key_variables = ("OPENROUTER_API_KEY",)
    takes_video = True
    self_hosted = False
    droppable: ClassVar[Mapping[str, tuple[str, ...]]] = {**OpenAI.droppable, "video": ("video",)}


def chat_body(model: str, request: Request) -> Json:
    system = [{"role": "system", "content": request.system}] if request.system else []
    user = {"role": "user", "content": [_chat_part(part) for part in request.parts]}
    return {
        "model": model,
        "messages": [*system, user],
        "temperature": request.temperature,
        "response_format": {"type": "json_object"} if request.wants_json else None,
    }


def _chat_part(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    kind = "image_url" if isinstance(part, Image) else "video_url"
    return {"type": kind, kind: {"url": part.data_url()}}


def read_chat(body: Json) -> Reply:
    choice = body["choices"][0]
    finish = choice.get("finish_reason")
    if choice.get("error") or finish == "error":
        raise ProviderError.inside_success(choice.get("error") or "the model failed while replying")
    message = choice["message"]
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    return Reply(
        text=content,
        model=str(body.get("model") or ""),
        usage=Usage(tokens(body, "prompt_tokens"), tokens(body, "completion_tokens")),
        cut_off=finish == "length",
        refusal=str(message.get("refusal") or (finish if finish == "content_filter" else "")),
    )
