"""What every provider offers to the judge."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any, ClassVar

from worldgauge.judges.faults import ProviderError
from worldgauge.judges.messages import Reply, Request


@dataclass(frozen=True)
class Endpoint:
    """Where a provider is reached. `key_variable` names the source of the key, for messages."""

    model: str
    url: str = ""
    key: str = field(default="", repr=False)
    key_variable: str = ""


class Provider(ABC):
    """One wire format. It makes a single attempt per call and is used from many threads.

    Construction must be cheap and need no key: a cached run builds a provider and never calls it.
    """

    default_url: ClassVar[str] = ""
    url_variables: ClassVar[tuple[str, ...]] = ()
    key_variables: ClassVar[tuple[str, ...]] = ()
    #: Where the reference tools let users replace their default model.
    model_variables: ClassVar[tuple[str, ...]] = ()
    #: Modules that must be importable, and the extra that installs them.
    requires: ClassVar[tuple[str, ...]] = ()
    extra: ClassVar[str] = "judges"
    takes_video: ClassVar[bool] = False
    #: The vendor's limit on images in one request.
    most_images: ClassVar[int | None] = None
    #: How many calls it can serve at once, where that is not the user's choice.
    most_concurrent: ClassVar[int | None] = None
    #: Whether a server at another address may run without a key.
    self_hosted: ClassVar[bool] = False
    #: Parameters that a call can do without, each with the words by which errors name it.
    droppable: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    @abstractmethod
    def send(self, request: Request, dropped: Set[str]) -> Reply:
        """Make one call without the `dropped` parameters, or raise `ProviderError`."""

    def identity(self) -> Mapping[str, str]:
        """Whatever, beside the provider and model names, decides the answers."""
        return {}

    def prepare(self) -> None:  # noqa: B027 - optional
        """Fetch whatever calls will need, or raise `SetupError`. Never done in a dry run."""

    def secrets(self) -> tuple[str, ...]:
        """Strings that must not survive in any message or reply."""
        return (self.endpoint.key,)


def without(body: Mapping[str, Any], dropped: Set[str]) -> dict[str, Any]:
    return {key: value for key, value in body.items() if key not in dropped and value is not None}


def unreadable(error: Exception) -> ProviderError:
    return ProviderError(f"the response is not in the provider's format ({type(error).__name__})")
