import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from worldgauge.cli import flags
from worldgauge.core.errors import SetupError, Skipped

log = logging.getLogger("worldgauge")

ASK_ABOVE_MEGABYTES = 5000

Benchmarks = Annotated[
    list[str] | None,
    typer.Argument(metavar="[BENCHMARK]...", help="By default, all.", show_default=False),
]
Backbones = Annotated[
    list[str] | None,
    typer.Option("--backbone", metavar="NAME", help="A backbone by name.", show_default=False),
]


def listed(names: str | None) -> list[str]:
    return [name.strip() for name in (names or "").split(",") if name.strip()]


def command(
    benchmarks: Benchmarks = None,
    profile: flags.Profile = "lite",
    metrics: flags.Metrics = None,
    backbones: Backbones = None,
    data: Annotated[
        Path | None,
        typer.Option("--out", "--data", metavar="DIR", help="Also download the dataset to here."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show sizes and licences.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, however large.")] = False,
) -> None:
    """Download backbones' weights, and a benchmark's dataset."""
    from worldgauge.api.readiness.fetch import fetch_weights, find_dataset, missing_weights
    from worldgauge.api.readiness.needs import needs
    from worldgauge.core.hub import Fetchable
    from worldgauge.report.terminal import new_table, open_console, say

    if data is not None and len(benchmarks or ()) != 1:
        raise SetupError("--out takes one benchmark's dataset. Name the benchmark first.")
    wanted = missing_weights(needs(benchmarks or (), profile, listed(metrics), backbones or ()))
    dataset = find_dataset(benchmarks[0]) if data and benchmarks else None
    downloads = [(w.weights, w.backbones) for w in wanted if isinstance(w.weights, Fetchable)]
    rows = [(w.name, w.megabytes, w.licence, ", ".join(users)) for w, users in downloads]
    if dataset:
        rows.insert(0, (dataset.repository, round(dataset.size / 1e6), dataset.licence, "dataset"))

    console, total = open_console(), sum(row[1] for row in rows)
    table = new_table("to download", "MB", "licence", "for", numeric=("MB",))
    for name, megabytes, licence, users in [*rows, ("about", total, "", "")]:
        table.add_row(name, f"{megabytes:,}", licence, users)
    console.print(table if rows else "There is nothing to download.")
    for item in wanted:
        if not isinstance(item.weights, Fetchable):
            say(console, f"{', '.join(item.backbones)} needs you to: {item.cure}")
    if dry_run or not rows:
        return
    if total > ASK_ABOVE_MEGABYTES and sys.stdin.isatty() and not (yes or typer.confirm("Go on?")):
        return

    if dataset and data:
        dataset.download(data.expanduser())
        say(console, f"{dataset.repository} is in {data}")
    failures = 0
    for weights, _ in downloads:
        try:
            fetch_weights(weights)
            say(console, f"Fetched {weights.name}")
        except Skipped as skipped:
            failures += 1
            log.warning("%s", skipped)
    if failures:
        raise SetupError(f"{failures} of {len(downloads)} were not fetched. Run the command again.")
