import logging
from typing import Annotated

import typer

from worldgauge.cli import flags
from worldgauge.cli.commands.fetch import Backbones, Benchmarks, listed

log = logging.getLogger("worldgauge")


def command(
    benchmarks: Benchmarks = None,
    profile: flags.Profile = "lite",
    metrics: flags.Metrics = None,
    backbones: Backbones = None,
    run: Annotated[
        bool, typer.Option("--run", help="Try each ready backbone on a sandbox clip.")
    ] = False,
    cache: flags.Cache = None,
) -> None:
    """Show what is ready on this machine, and how to get the rest.

    The exit status is 1 if a backbone fails its trial.
    """
    from rich.text import Text

    from worldgauge.api.readiness import doctor
    from worldgauge.api.readiness.needs import needs
    from worldgauge.report.terminal import new_table, open_console
    from worldgauge.report.wording import printable

    wanted = needs(benchmarks or (), profile, listed(metrics), backbones or ())
    findings = [doctor.check_backbone(backbone) for backbone in wanted]
    failed = []
    for index, backbone in enumerate(wanted):
        if run and findings[index].ready:
            from worldgauge.api.readiness.trials import try_backbone

            log.info("Trying %s", backbone.name)
            findings[index] = try_backbone(backbone)
            if not findings[index].ready:
                failed.append(findings[index])

    console = open_console()
    for heading, section in (
        ("install", [*doctor.check_install(), doctor.check_cache(cache)]),
        ("judge", doctor.check_judges()),
        ("backbone", findings),
    ):
        table = new_table(heading, "state", "")
        for finding in section:
            state = Text("ready", "green") if finding.ready else Text("not ready", "yellow")
            state = Text("failed", "red") if finding in failed else state
            table.add_row(finding.subject, state, printable(finding.note))
        console.print(table, "")
    if failed:
        raise typer.Exit(1)
