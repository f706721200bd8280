"""From a sub-metric's object in the reference's result file to its score.

A measured story and an imported one go through the same arithmetic. Each score's `details` is
the object with its averages recomputed.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from worldgauge.core.errors import ModelFailure, NotApplicable
from worldgauge.engine.metric import Score

Result = Mapping[str, Any]

PARTLY_MEASURED = "some shots could not be measured"
MEDIA = ("cartoon", "real")


def numbers(values: Iterable[Any]) -> list[float]:
    """Without the nulls. Raises `ValueError` for what is no finite number."""
    present = [value for value in values if value is not None]
    for value in present:
        if type(value) not in (int, float) or not math.isfinite(value):
            raise ValueError(f"{value!r} is not a number")
    return present


def mean(values: Iterable[Any]) -> float | None:
    present = numbers(values)
    return sum(present) / len(present) if present else None


def _score(value: float | None, details: Result, **others: Any) -> Score:
    if value is None:
        raise ModelFailure("nothing could be measured", details)
    flags = (PARTLY_MEASURED,) if details.get("failed") else ()
    return Score(value, details=details, flags=flags, **others)


def per_shot(result: Result) -> Score:
    average = mean(result["scores"].values())
    return _score(average, {**result, "average": average})


def inside_and_across(result: Result) -> Score:
    parts = {part: mean(result[f"{part}_scores"].values()) for part in ("internal", "cross")}
    averages = {f"avg_{part}": value for part, value in parts.items()}
    return _score(mean(parts.values()), {**result, **averages}, components=parts)


def perspective(result: Result) -> Score:
    parts = {part: mean([result[f"{part}_score"]]) for part in ("distance", "angle")}
    combined = mean(parts.values())
    details = {**result, "combined_score": combined, "success": True}
    return _score(combined, details, components=parts)


def persistence(result: Result) -> Score:
    if not (value := mean([result["persistence_score"]])):
        raise NotApplicable("no change of state was graded")
    return _score(value, {**result, "success": True})


def identity(result: Result) -> Score:
    """Nobody found is a failure, where the reference gives the best distance there is."""
    summary: dict[str, Any] = {}
    parts: dict[str, float | None] = {}
    by_medium: dict[str, list[float]] = {medium: [] for medium in MEDIA}
    for part, key in (("v2v", "video_to_video"), ("v2r", "video_to_reference")):
        distances = []
        for entry in _entries(result.get(key, {})):
            found = numbers([entry.get("closest_match", entry).get("average_distance")])
            distances += found
            by_medium.get(entry.get("style", ""), []).extend(found)
        parts[part] = summary[f"avg_{key}_distance"] = mean(distances)
        summary[f"total_{part}_comparisons"] = len(distances)
    if (value := mean(parts.values())) is None:
        raise ModelFailure("no character was found in any shot", result)
    parts |= {medium: mean(distances) for medium, distances in by_medium.items()}
    return _score(value, {**result, "summary": summary}, components=parts)


def _entries(groups: Result) -> list[Result]:
    """What is under each shot or pair, for each character. A failed group has only a message."""
    return [each for group in groups.values() for each in group.values() if isinstance(each, dict)]


def _over_pairs(result: Result, key: str, values: Iterable[Any], **others: Any) -> Score:
    present = numbers(values)
    summary = {key: mean(present), "total_comparisons": len(present)}
    return _score(mean(present), {**result, "summary": summary}, **others)


def background(result: Result) -> Score:
    pairs = result["video_pairs"].values()
    in_one_place = mean(pair.get("distance") for pair in pairs if pair.get("same_place", True))
    distances = (pair.get("distance") for pair in pairs)
    return _over_pairs(result, "avg_distance", distances, corrected=in_one_place)


def clothes(result: Result) -> Score:
    scores = (entry.get("final_score") for entry in _entries(result["video_pairs"]))
    return _over_pairs(result, "avg_score", scores)


def size(result: Result) -> Score:
    """The reference gives a pair with no ratio to compare full marks. Here it has no score."""

    def was_compared(pair: Result) -> bool:
        ratios = pair.get("pair_ratios")
        return ratios is None or any(len(values) > 1 for values in ratios.values())

    pairs = filter(was_compared, result["video_pairs"].values())
    return _over_pairs(result, "avg_consistency", (p.get("consistency_score") for p in pairs))


def camera_average(scores: Iterable[Any], *, corrected: bool) -> float | None:
    """The published average drops the zeros along with the failures."""
    graded = numbers(scores)
    return mean(graded if corrected else [score for score in graded if score > 0] or graded)


def camera(result: Result) -> Score:
    mended = camera_average(result["scores"].values(), corrected=True)
    average = camera_average(result["scores"].values(), corrected=False)
    return _score(average, result, corrected=mended)


def plausibility(result: Result) -> Score:
    """A shot in which nobody moves is listed with 0, and left out of `valid_count`."""
    scores = numbers(result["scores"].values())
    (count,) = numbers([result.get("valid_count", len(scores))])
    if not count:
        raise NotApplicable("no prompt has a character who moves")
    return _score(sum(scores) / count, {**result, "average": sum(scores) / count})
