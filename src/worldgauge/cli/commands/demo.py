from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from worldgauge.cli import flags

if TYPE_CHECKING:
    from rich.table import Table

    from worldgauge.engine.run import Run


def command(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the dataset, the videos and the runs.")
    ] = Path("worldgauge-demo"),
    cache: flags.Cache = None,
) -> None:
    """Score a good and a flawed sandbox model. Needs no dataset, key or GPU."""
    from worldgauge.api.demo import CASES, MODELS, demo, judged_metrics
    from worldgauge.cli.progress import show_progress
    from worldgauge.report.terminal import open_console, say
    from worldgauge.report.wording import by_reason

    console = open_console()
    say(console, f"Two sandbox models on {len(CASES)} cases in WBench's layout.", "bold")
    say(console, f"The flawed one has these faults: {', '.join(MODELS['flawed'])}.\n")
    with show_progress("Drawing and scoring") as progress:
        runs = demo(out, cache=cache, progress=progress)
    console.print(_side_by_side(runs))

    records = [record for run in runs.values() for record in run.records]
    for status, style in (("skipped", "bold yellow"), ("failed", "bold red")):
        if groups := by_reason(records, status):
            say(console, f"\n{status.capitalize()}", style)
        for reason, group in groups.items():
            say(console, f"  {', '.join(dict.fromkeys(r.metric for r in group))}: {reason}")
    if judged := judged_metrics():
        say(console, f"\nLeft out, as they need `eval --judge`: {', '.join(judged)}")
    say(console, "\nReports", "bold")
    for model in runs:
        say(console, f"  {out / 'runs' / model / 'report.html'}")
    # That the flawed model defeats a metric is a finding, and no fault of the demo's.
    raise typer.Exit(int(any(r.status == "failed" and r.cause != "model" for r in records)))


def _side_by_side(runs: "dict[str, Run]") -> "Table":
    from worldgauge.report.terminal import new_table
    from worldgauge.report.wording import number

    table = new_table("metric", *runs, numeric=tuple(runs))
    summaries = [run.summary["metrics"] for run in runs.values()]
    for name in summaries[0]:
        values = [summary[name]["worst_case"] for summary in summaries]
        if any(value is not None for value in values):
            table.add_row(name, *map(number, values))
    return table
