from pathlib import Path
from typing import Annotated, Any

import typer

from worldgauge.cli import flags


def command(
    benchmark: flags.Benchmark,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The reference tool's results.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")],
    data: flags.Data = None,
    model: flags.Model = None,
    split: flags.Split = None,
    suite: flags.Suite = None,
    rules: flags.Rules = "published",
    setting: flags.Settings = None,
) -> None:
    """Turn a reference tool's results into a run. It needs no videos or models."""
    from worldgauge.api.runs import import_results
    from worldgauge.report.terminal import open_console, print_run

    settings = flags.settings(setting, suite=suite)
    choices: Any = {"model": model, "split": split, "rules": rules, "settings": settings}
    run = import_results(benchmark, path, data, out, **choices)
    print_run(run, open_console())
    raise typer.Exit(1 if run.failures else 0)
