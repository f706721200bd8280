from pathlib import Path
from typing import Annotated

import typer

from worldgauge.cli import flags

_ALIASES = {"markdown": "md", "latex": "tex", "htm": "html"}


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs of one benchmark.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its suffix picks the format.")
    ] = None,
    form: Annotated[
        str | None,
        typer.Option("--format", metavar="F", help="md (the default), html, csv or tex."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="A metric or dimension; by default overall.")
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Show the authors' published rows too.")
    ] = False,
    benchmark: flags.OwnBenchmark = None,
) -> None:
    """Rank runs, with an interval for each rank."""
    from worldgauge.api.leaderboard import leaderboard
    from worldgauge.core.files import write_text
    from worldgauge.core.plugins import unknown
    from worldgauge.report.leaderboard.formats import FORMATS

    name = (form or (out.suffix[1:] if out else "md")).lower()
    name = _ALIASES.get(name, name)
    if name not in FORMATS:
        raise unknown("format", name, FORMATS)
    text = FORMATS[name](leaderboard(runs, by=by, published=published, benchmark=benchmark))
    if out is None:
        print(text, end="")
    else:
        write_text(out, text)
        print(out)
