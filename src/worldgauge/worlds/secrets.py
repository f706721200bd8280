"""Keeping keys out of what is written down about a world."""

import os
import re

_SECRET_NAME = re.compile(r"(^|_)(api_?key|key|token|secret|password)$", re.IGNORECASE)
_SHORTEST = 8


def is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def redacted(text: str, *known: str) -> str:
    """Without `known`, or the value of any environment variable that is named like a key."""
    values = [value.strip() for name, value in os.environ.items() if is_secret(name)]
    for secret in (*known, *(value for value in values if len(value) >= _SHORTEST)):
        text = text.replace(secret, "[key]") if secret else text
    return text
