"""Gemini's `generateContent`, with media inline or through the Files API."""

from __future__ import annotations

import io
import json
import os
import threading
import time
from collections.abc import Mapping, Set
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, ClassVar

from worldgauge.core.errors import SetupError
from worldgauge.judges.faults import ProviderError
from worldgauge.judges.messages import Media, Part, Reply, Request, Usage
from worldgauge.judges.providers.base import Endpoint, Provider, unreadable

if TYPE_CHECKING:
    from google.genai import Client, types

_HEADERS_VARIABLE = "GEMINI_HEADERS_JSON"
_PROCESSING_TIMEOUT = 600.0


class Gemini(Provider):
    default_url = "https://generativelanguage.googleapis.com"
    url_variables = ("GEMINI_BASE_URL",)
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    model_variables = ("GEMINI_MODEL",)
    requires = ("google.genai",)
    takes_video = True
    droppable: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "temperature": ("temperature",),
        "response_mime_type": ("response_mime_type", "responseMimeType", "json mode"),
    }
    #: Bytes of encoded request above which media are uploaded; the lowest stated limit is 20 MB.
    inline_limit = 18 * 2**20

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._client: Client | None = None
        self._connecting = threading.Lock()
        self._headers = _gateway_headers()

    def secrets(self) -> tuple[str, ...]:
        return (self.endpoint.key, *self._headers.values())

    def send(self, request: Request, dropped: Set[str]) -> Reply:
        import httpx2
        from google.genai import errors

        try:
            return _read(self._generate(request, dropped))
        except errors.APIError as error:
            headers = getattr(error.response, "headers", None)
            raise ProviderError.from_response(error.code, error.details, headers) from None
        except httpx2.HTTPError as error:
            raise ProviderError(f"{type(error).__name__}: {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise unreadable(error) from None

    def _connect(self) -> Client:
        import httpx2
        from google.genai import Client, types

        with self._connecting:
            if self._client is None:
                url = self.endpoint.url.removesuffix("/v1beta")
                options = types.HttpOptions(
                    base_url=url.removesuffix("/v1"),
                    api_version="v1" if url.endswith("/v1") else "v1beta",
                    headers=self._headers,
                    timeout=int(_PROCESSING_TIMEOUT * 1000),
                    httpx_client=httpx2.Client(limits=httpx2.Limits(max_connections=None)),
                )
                self._client = Client(
                    api_key=self.endpoint.key, vertexai=False, http_options=options
                )
            return self._client

    def _generate(self, request: Request, dropped: Set[str]) -> types.GenerateContentResponse:
        from google.genai import types

        as_json = request.wants_json and "response_mime_type" not in dropped
        config = types.GenerateContentConfig(
            system_instruction=request.system or None,
            temperature=None if "temperature" in dropped else request.temperature,
            max_output_tokens=request.max_tokens,
            response_mime_type="application/json" if as_json else None,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            http_options=types.HttpOptions(timeout=int(request.timeout * 1000)),
        )
        inline = sum(map(_encoded_size, request.parts)) <= self.inline_limit
        with ExitStack() as uploads:
            parts = []
            for part in request.parts:
                if isinstance(part, str):
                    parts.append(types.Part(text=part))
                elif inline:
                    parts.append(types.Part.from_bytes(data=part.data, mime_type=part.mime_type))
                else:
                    uri = self._upload(part, uploads)
                    parts.append(types.Part.from_uri(file_uri=uri, mime_type=part.mime_type))
            return self._connect().models.generate_content(
                model=self.endpoint.model,
                contents=types.Content(role="user", parts=parts),
                config=config,
            )

    def _upload(self, media: Media, cleanup: ExitStack) -> str:
        from google.genai import types

        files = self._connect().files
        file = files.upload(file=io.BytesIO(media.data), config={"mime_type": media.mime_type})
        name = file.name or ""
        cleanup.callback(self._delete, name)
        deadline, pause = time.monotonic() + _PROCESSING_TIMEOUT, 0.1
        while file.state == types.FileState.PROCESSING and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(2 * pause, 2.0)
            file = files.get(name=name)
        if file.state != types.FileState.ACTIVE or not file.uri:
            raise ProviderError(f"an uploaded file did not become ready ({file.state})")
        return str(file.uri)

    def _delete(self, name: str) -> None:
        import httpx2
        from google.genai import errors

        # Uploads expire in two days, so a failed deletion must not cost the answer.
        with suppress(errors.APIError, httpx2.HTTPError):
            self._connect().files.delete(name=name)


def _encoded_size(part: Part) -> int:
    return len(json.dumps(part)) if isinstance(part, str) else len(part.data) * 4 // 3 + 100


def _gateway_headers() -> dict[str, str]:
    with suppress(ValueError):
        headers = json.loads(os.environ.get(_HEADERS_VARIABLE) or "{}")
        if isinstance(headers, dict) and all(isinstance(v, str) for v in headers.values()):
            return headers
    raise SetupError(f"{_HEADERS_VARIABLE} must be a JSON object whose values are strings.")


def _read(response: types.GenerateContentResponse) -> Reply:
    counts, feedback = response.usage_metadata, response.prompt_feedback
    usage = Usage()
    if counts is not None:
        written = (counts.candidates_token_count or 0) + (counts.thoughts_token_count or 0)
        usage = Usage(counts.prompt_token_count or 0, written)
    if not response.candidates:
        if feedback is None or feedback.block_reason is None:
            # The SDK keeps nothing of an error that arrives inside HTTP 200.
            raise ProviderError("the response has no candidates")
        return Reply("", usage=usage, refusal=feedback.block_reason.value)
    candidate = response.candidates[0]
    finish = candidate.finish_reason.value if candidate.finish_reason else "STOP"
    parts = (candidate.content.parts if candidate.content else None) or []
    return Reply(
        text="".join(part.text or "" for part in parts if not part.thought),
        model=response.model_version or "",
        usage=usage,
        cut_off=finish == "MAX_TOKENS",
        refusal="" if finish in ("STOP", "MAX_TOKENS") else finish,
    )
