from pathlib import Path
from typing import Annotated, Any

import typer

from worldgauge.cli import flags
from worldgauge.core.errors import SetupError


def command(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Two runs, or a series, oldest first.")
    ],
    metrics: flags.Metrics = None,
    against: Annotated[
        str, typer.Option(metavar="previous|first", help="What each of a series is compared with.")
    ] = "previous",
    benchmark: flags.OwnBenchmark = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    fail_on_regression: Annotated[
        bool,
        typer.Option("--fail-on-regression", help="Exit 1 if the last run is worse on any metric."),
    ] = False,
) -> None:
    """Say whether a checkpoint is better, where, and how sure that is."""
    from worldgauge.api.comparison import compare_series
    from worldgauge.core.files import to_json
    from worldgauge.report.comparison import print_comparison, print_series
    from worldgauge.report.terminal import open_console

    baseline: Any = against
    steps = compare_series(runs, against=baseline, metrics=metrics, benchmark=benchmark)
    last = steps[-1]
    if not (last.metrics or last.agreement or last.collapsed):
        reasons = [f"{name}: {reason}" for name, reason in last.refused.items()] or [
            "none is scored"
        ]
        raise SetupError(
            f"No metric of {last.a} and {last.b} can be compared ({'; '.join(reasons[:3])})."
        )
    if as_json:
        series = {"series": [step.to_json() for step in steps]} if len(steps) > 1 else {}
        print(to_json(last.to_json() | series, indent=2))
    elif len(steps) == 1:
        print_comparison(last, open_console())
    else:
        print_series(steps, open_console())
    raise typer.Exit(1 if fail_on_regression and last.regressions else 0)
