"""A metric's result for one case, in the reference's own keys. It becomes a record's `details`."""

from collections.abc import Iterable
from typing import Any

Result = dict[str, Any]


def not_evaluable(cause: str, **known: Any) -> Result:
    return {"score": None, "status": "not_evaluable", "cause": cause, **known}


def vote(bits: Iterable[int]) -> int:
    """1 for a strict majority."""
    cast = list(bits)
    return int(2 * sum(cast) > len(cast))
