"""The answers that each benchmark's reference code gives on invented inputs."""

import json
from pathlib import Path

import pytest

VECTORS = Path(__file__).parents[1] / "vectors"


def load(benchmark, name):
    return json.loads((VECTORS / benchmark / f"{name}.json").read_text(encoding="utf-8"))


def vectors(benchmark, name, where=lambda vector: True):
    """Runs a test once for each vector of a file, as its argument `vector`."""
    chosen = [vector for vector in load(benchmark, name) if where(vector)]
    assert chosen
    return pytest.mark.parametrize("vector", chosen, ids=[vector["name"] for vector in chosen])


def assert_matches(actual, expected, tolerance=1e-6, path="value"):
    """Every key of `expected` is in `actual`, and numbers agree within `tolerance`."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{path} lacks {key}"
            assert_matches(actual[key], value, tolerance, f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), f"{path}: {actual} != {expected}"
        for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
            assert_matches(got, wanted, tolerance, f"{path}[{index}]")
    elif isinstance(expected, int | float) and not isinstance(expected, bool):
        assert actual == pytest.approx(expected, abs=tolerance), f"{path}: {actual} != {expected}"
    else:
        assert actual == expected, f"{path}: {actual!r} != {expected!r}"
