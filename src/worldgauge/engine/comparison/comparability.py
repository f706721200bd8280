"""Whether two runs measured a metric in the same way, on the same data."""

from collections.abc import Mapping
from typing import Any

from worldgauge.engine.run import Run


def differences(a: Run, b: Run, metric: str) -> dict[str, str]:
    """What differs, of `rules`, `data`, `backbone` and `judge`, each put in words."""
    found = {}
    if a.info.rules != b.info.rules:
        found["rules"] = f"the rules differ: {a.info.rules} and {b.info.rules}"
    if changed := _changed_cases(a, b, metric):
        found["data"] = f"the data differs in {len(changed)} of the cases, such as {changed[0]}"
    one, other = (run.info.metrics.get(metric, {}) for run in (a, b))
    if bool(one.get("imported")) != bool(other.get("imported")):
        if not one.get("fidelity") == other.get("fidelity") == "exact":
            found["backbone"] = (
                "one was imported from the reference tool, and the other is not exact"
            )
        return found
    roles_a, roles_b = one.get("backbones", {}), other.get("backbones", {})
    for role in {**roles_a, **roles_b}:
        if roles_a.get(role) != roles_b.get(role):
            names = _both(roles_a.get(role), roles_b.get(role), "name")
            found.setdefault("backbone", f"the {role} backbone differs: {names}")
    if one.get("judge") != other.get("judge"):
        found["judge"] = (
            f"the judge differs: {_both(one.get('judge'), other.get('judge'), 'model')}"
        )
    return found


def _both(one: Mapping[str, Any] | None, other: Mapping[str, Any] | None, name: str) -> str:
    one, other = one or {}, other or {}
    key = next((key for key in (name, *one, *other) if one.get(key) != other.get(key)), name)
    return f"{'' if key == name else f'{key} '}{one.get(key)} and {other.get(key)}"


def _changed_cases(a: Run, b: Run, metric: str) -> list[str]:
    applies = {r.case for run in (a, b) for r in run.by_metric[metric] if r.status == "scored"}
    digests = {case.id: case.digest for case in b.cases if case.digest and case.id in applies}
    changed = (c.id for c in a.cases if c.digest and digests.get(c.id, c.digest) != c.digest)
    return list(dict.fromkeys(changed))


def have_same_videos(a: Run, b: Run) -> bool:
    """On the cases that both hold."""
    others = {(case.id, case.repeat): case for case in b.cases}
    shared = [(c, others[c.id, c.repeat]) for c in a.cases if (c.id, c.repeat) in others]
    known = any(video["digest"] for case, _ in shared for video in case.videos.values())
    return known and all(one.inputs == other.inputs for one, other in shared)
