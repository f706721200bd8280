"""The little of JSON Schema that reading and constraining answers need."""

import math
from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter

Schema = dict[str, Any]

_MOST_CHOICES = 21


def keyed(keys: Iterable[str], value_type: Any) -> Schema:
    """The schema of a mapping that has just these keys, each holding a `value_type`."""
    value = inline_references(TypeAdapter(value_type).json_schema())
    properties = dict.fromkeys(keys, value)
    return {"type": "object", "properties": properties, "required": list(properties)}


def inline_references(schema: Schema) -> Schema:
    definitions = schema.get("$defs", {})

    def resolve(node: Any) -> Any:
        if isinstance(node, list):
            return [resolve(item) for item in node]
        if not isinstance(node, dict):
            return node
        rest = {key: resolve(value) for key, value in node.items() if key not in ("$ref", "$defs")}
        if "$ref" in node:
            return resolve(definitions[node["$ref"].rpartition("/")[2]]) | rest
        return rest

    return dict(resolve(schema))


def variants(schema: Schema) -> list[Schema]:
    """The branches of a union, or the schema itself."""
    branches = schema.get("anyOf") or schema.get("oneOf")
    return [leaf for branch in branches for leaf in variants(branch)] if branches else [schema]


def finite_values(schema: Schema) -> list[Any] | None:
    """Every value that the schema allows, or None if there are too many to list."""
    values: list[Any] = []
    for variant in variants(schema):
        listed = _listed(variant)
        if listed is None:
            return None
        values += listed
    return values


def whole_numbers(schema: Schema) -> tuple[float, float]:
    """The least and greatest whole number allowed; infinite where there is no bound."""
    low, high = -math.inf, math.inf
    if "minimum" in schema:
        low = math.ceil(schema["minimum"])
    if "exclusiveMinimum" in schema:
        low = max(low, math.floor(schema["exclusiveMinimum"]) + 1)
    if "maximum" in schema:
        high = math.floor(schema["maximum"])
    if "exclusiveMaximum" in schema:
        high = min(high, math.ceil(schema["exclusiveMaximum"]) - 1)
    return low, high


def _listed(schema: Schema) -> list[Any] | None:
    if "const" in schema:
        return [schema["const"]]
    if "enum" in schema:
        return list(schema["enum"])
    match schema.get("type"):
        case "boolean":
            return [True, False]
        case "null":
            return [None]
        case "integer":
            low, high = whole_numbers(schema)
            if high - low < _MOST_CHOICES:
                return list(range(int(low), int(high) + 1))
    return None
