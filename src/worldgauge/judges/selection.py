"""From flags and environment variables to a provider, a model, an address and a key."""

import os
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from worldgauge.core.errors import SetupError
from worldgauge.judges.providers import find_provider
from worldgauge.judges.providers.base import Endpoint, Provider

_SPEC = re.compile(r"(.+\.py:\w+|[^/]*)/?(.*)", re.DOTALL)
_WBENCH_KEY, _PAWBENCH_KEY = "VLM_API_KEY", "PAWBENCH_VLM_API_KEY"


def select(
    judge: str | None, *, model: str | None, url: str | None, key_env: str | None, official: str
) -> tuple[str, Provider] | None:
    """The provider and its name, or None if no judge is set up.

    Without `judge`, a bare `model` means what it does to PAWBench's tool (chat completions at
    `url`), and the `VLM_*` variables what they do to WBench's (Ark's two endpoints).
    """
    official_name, official_model = split(official)
    key_variables: tuple[str, ...] = ()
    if judge is not None:
        name, named_model = (official_name, "") if judge == "official" else split(judge)
        model = named_model or model
    elif model:
        name = _chat_provider(url) if url else official_name
        key_variables = (_PAWBENCH_KEY, _WBENCH_KEY) if url else ()
    elif _variable([_WBENCH_KEY]) and (official_name == "ark" or _variable(["VLM_API_URL"])):
        name = "ark"
    elif url or key_env:
        raise SetupError("An address or key was given for no judge. Add --judge PROVIDER/MODEL.")
    else:
        return None
    if not name:
        raise SetupError("There is no official judge here. Name one: --judge PROVIDER/MODEL.")
    kind = find_provider(name)
    default_model = official_model if name == official_name else ""
    model = model or _value(kind.model_variables) or default_model
    if not model:
        raise SetupError(f"The judge needs a model. Name it: --judge {name}/MODEL.")
    address = _checked_url(url or _value(kind.url_variables) or kind.default_url)
    key_variables += kind.key_variables
    if address != kind.default_url:
        key_variables += (_WBENCH_KEY,)
    variable = key_env or _variable(key_variables)
    if not variable and (address == kind.default_url or not kind.self_hosted):
        variable = next(iter(key_variables), "")
    return name, kind(Endpoint(model, address, _value([variable]), variable))


def split(spec: str) -> tuple[str, str]:
    match = _SPEC.fullmatch(spec.strip())
    assert match is not None
    return match[1], match[2]


def check_key(endpoint: Endpoint) -> None:
    """Raise unless the key is there and can be sent. No message repeats what may be a key."""
    variable = endpoint.key_variable
    if variable and not endpoint.key:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
            raise SetupError(
                "No environment variable has the name given for the judge's key. "
                "Export the key, and pass the variable's name rather than the key itself."
            )
        raise SetupError(f"The judge needs an API key. Set {variable}.")
    if not re.fullmatch(r"[!-~]*", endpoint.key):
        raise SetupError(f"{variable} holds spaces or unusual characters. Copy the key again.")


def _chat_provider(url: str) -> str:
    return "openrouter" if urlsplit(_checked_url(url)).hostname == "openrouter.ai" else "openai"


def _variable(names: Iterable[str]) -> str:
    return next((name for name in names if os.environ.get(name, "").strip()), "")


def _value(names: Iterable[str]) -> str:
    return os.environ.get(_variable(names), "").strip()


def _checked_url(url: str) -> str:
    if not url:
        return url
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in parts.netloc or parts.query or parts.fragment:
        raise SetupError(
            "The judge's address must look like https://HOST/PATH, with no user, password, query "
            "or fragment. Keys go in the environment."
        )
    return url.strip().rstrip("/")
