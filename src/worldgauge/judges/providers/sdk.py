"""The call that the OpenAI, Anthropic and Ark SDKs have in common."""

import threading
from abc import abstractmethod
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

from worldgauge.judges.faults import ProviderError
from worldgauge.judges.messages import Reply, Request
from worldgauge.judges.providers.base import Endpoint, Provider, unreadable

Json = dict[str, Any]


@dataclass(frozen=True)
class Sdk:
    """A client with its retries off, its raw response class and its two kinds of error."""

    client: Any
    response: type
    status_error: Any
    connection_error: Any


class SdkProvider(Provider):
    """Posts through the SDK's client but reads the JSON itself.

    The SDKs' typed calls have no video parts for compatible servers, hide an error that arrives
    inside HTTP 200, and walk every image's base64 to check its type.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._sdk: Sdk | None = None
        self._connecting = threading.Lock()

    @abstractmethod
    def connect(self) -> Sdk: ...

    @abstractmethod
    def write(self, request: Request, dropped: Set[str]) -> tuple[str, Json]:
        """The path and body of a request."""

    @abstractmethod
    def read(self, body: Json) -> Reply: ...

    def send(self, request: Request, dropped: Set[str]) -> Reply:
        with self._connecting:
            sdk = self._sdk = self._sdk or self.connect()
        path, body = self.write(request, dropped)
        try:
            response = sdk.client.post(
                path, body=body, cast_to=sdk.response, options={"timeout": request.timeout}
            )
        except sdk.status_error as error:
            failed = error.response
            raise ProviderError.from_response(
                failed.status_code, failed.text, failed.headers
            ) from None
        except sdk.connection_error as error:
            raise ProviderError(f"{error.message} {error.__cause__ or ''}".strip()) from None
        try:
            answer = response.json()
            if answer.get("error"):
                raise ProviderError.inside_success(answer["error"])
            return self.read(answer)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise unreadable(error) from None


def tokens(body: Json, *names: str) -> int:
    """The sum of some usage counts, any of which a server may leave out."""
    usage = body.get("usage") or {}
    return sum(int(usage.get(name) or 0) for name in names)
