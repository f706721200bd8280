"""Building blocks for the Pydantic models that read datasets, which people edit by hand."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator


class Entry(BaseModel):
    """Unknown keys are passed over, and a null counts as absent."""

    model_config = ConfigDict(extra="ignore", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None}


def _text(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | str) and not isinstance(value, bool):
        return str(value).strip()
    return value


def _keyword(value: Any) -> Any:
    return re.sub(r"[\s-]+", "_", value.strip().lower()) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_text)]
"""Without the spaces round it. A whole number is taken as its digits."""

Id = Text
"""`7` and `"7"` are the same id."""

Keyword = Annotated[str, BeforeValidator(_keyword)]
"""One of a fixed set of words: `Third person` and `third-person` both read as `third_person`."""
