"""Volcengine Ark: `/responses`, or chat completions when the address names them."""

from collections.abc import Mapping, Set
from typing import ClassVar

from worldgauge.judges.faults import ProviderError
from worldgauge.judges.messages import Image, Part, Reply, Request, Usage
from worldgauge.judges.providers.base import without
from worldgauge.judges.providers.chat import CHAT_PATH, chat_body, read_chat
from worldgauge.judges.providers.sdk import Json, Sdk, SdkProvider, tokens

_RESPONSES_PATH = "/responses"


class Ark(SdkProvider):
    default_url = "https://ark.cn-beijing.volces.com/api/v3"
    url_variables = ("VLM_API_URL",)
    key_variables = ("VLM_API_KEY", "ARK_API_KEY")
    model_variables = ("VLM_MODEL_NAME",)
    requires = ("volcenginesdkarkruntime",)
    takes_video = True
    droppable: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "temperature": ("temperature",),
        "thinking": ("thinking",),
    }

    @property
    def _uses_chat(self) -> bool:
        return self.endpoint.url.endswith(CHAT_PATH)

    def connect(self) -> Sdk:
        import httpx
        from volcenginesdkarkruntime import Ark as Client
        from volcenginesdkarkruntime._exceptions import ArkAPIConnectionError, ArkAPIStatusError

        url = self.endpoint.url.removesuffix(CHAT_PATH).removesuffix(_RESPONSES_PATH)
        client = Client(api_key=self.endpoint.key, base_url=url, max_retries=0)
        return Sdk(client, httpx.Response, ArkAPIStatusError, ArkAPIConnectionError)

    def write(self, request: Request, dropped: Set[str]) -> tuple[str, Json]:
        # As in WBench's own requests: thinking off, and JSON asked for by the prompt alone.
        settings = {"thinking": {"type": "disabled"}, "response_format": None}
        if self._uses_chat:
            body = chat_body(self.endpoint.model, request)
            body["max_completion_tokens"] = request.max_tokens
            return CHAT_PATH, without(body | settings, dropped)
        system = [{"role": "system", "content": [_part(request.system)]}] if request.system else []
        body = {
            "model": self.endpoint.model,
            "input": [*system, {"role": "user", "content": [_part(p) for p in request.parts]}],
            "temperature": request.temperature,
            "max_output_tokens": request.max_tokens,
        }
        return _RESPONSES_PATH, without(body | settings, dropped)

    def read(self, body: Json) -> Reply:
        if self._uses_chat:
            return read_chat(body)
        if body.get("status") == "failed":
            raise ProviderError("the model failed while replying")
        messages = [item for item in body["output"] or () if item.get("type") == "message"]
        parts = [part for message in messages for part in message.get("content") or ()]
        reason = (body.get("incomplete_details") or {}).get("reason")
        refused = reason == "content_filter" or any(p.get("type") == "refusal" for p in parts)
        return Reply(
            text="".join(part["text"] for part in parts if part.get("type") == "output_text"),
            model=str(body.get("model") or ""),
            usage=Usage(tokens(body, "input_tokens"), tokens(body, "output_tokens")),
            cut_off=body.get("status") == "incomplete" and not refused,
            refusal="content_filter" if refused else "",
        )


def _part(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    kind = "image" if isinstance(part, Image) else "video"
    return {"type": f"input_{kind}", f"{kind}_url": part.data_url()}
