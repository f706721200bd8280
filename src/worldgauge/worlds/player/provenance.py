"""Which of the steps that were played came from the plan."""

from collections.abc import Sequence
from typing import Any

from worldgauge.worlds.player.steps import Step

_BUCKET_MS = 250


def align(
    planned: Sequence[Step], played: Sequence[Step]
) -> tuple[list[dict[str, Any]], list[int]]:
    """By edit distance: a label for each step played, and the planned ones that were not.

    Both are numbered from 1.
    """
    plan, play = (
        [(s.keys, round(s.ms / _BUCKET_MS)) for s in steps] for steps in (planned, played)
    )
    cost = [[i + j for j in range(len(play) + 1)] for i in range(len(plan) + 1)]
    for i, wanted in enumerate(plan, start=1):
        for j, done in enumerate(play, start=1):
            matched = cost[i - 1][j - 1] + (wanted != done)
            cost[i][j] = min(matched, cost[i][j - 1] + 1, cost[i - 1][j] + 1)

    labels: list[dict[str, Any]] = []
    deleted = []
    i, j = len(plan), len(play)
    while i or j:
        differs = bool(i and j) and plan[i - 1] != play[j - 1]
        if i and j and cost[i][j] == cost[i - 1][j - 1] + differs:
            source = "replaced" if differs else "retained"
            labels.append({"index": j, "source": source, "base_index": i})
            i, j = i - 1, j - 1
        elif j and cost[i][j] == cost[i][j - 1] + 1:
            labels.append({"index": j, "source": "inserted", "base_index": None})
            j -= 1
        else:
            deleted.append(i)
            i -= 1
    return labels[::-1], deleted[::-1]
