"""Keeping keys out of what is written down about a world."""

import os
import re

_SECRET_VARIABLE = re.compile(r"(key|token|secret|password)$", re.IGNORECASE)
# Narrower, since a model may well have a `camera_key` or a `start_token`.
_SECRET_SETTING = re.compile(
    r"((api|access|auth|secret|hf|^)_?(key|token)|secret|password)$", re.IGNORECASE
)
_SHORTEST = 8


def is_secret(setting: str) -> bool:
    return bool(_SECRET_SETTING.search(setting))


def redacted(text: str, *known: str) -> str:
    """Without `known`, or the value of any environment variable that is named like a key."""
    values = [value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    for secret in (*known, *(value for value in values if len(value) >= _SHORTEST)):
        text = text.replace(secret, "[key]") if secret else text
    return text
