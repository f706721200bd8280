import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from worldgauge.cli import flags

if TYPE_CHECKING:
    from worldgauge.engine.generation.batch import Generated

_WORLDS = (
    "Your own file.py:Name; or sandbox, preview, diffusers/MODEL, openrouter/MODEL, wan, kling, "
    "seedance, gateway/MODEL, sana, command, genie3, happyoyster, hyworld2 or browser/PROFILE."
)
_MOST_REASONS = 12


def command(
    benchmark: flags.Benchmark,
    world: Annotated[str, Option(metavar="SPEC", help=_WORLDS)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder of videos to write or resume.")],
    data: flags.Data = None,
    world_setting: Annotated[
        list[str] | None,
        Option("--world-set", "-w", metavar="KEY=VALUE", help="An argument of the world's class."),
    ] = None,
    setting: flags.Settings = None,
    cases: flags.Cases = None,
    split: flags.Split = None,
    suite: flags.Suite = None,
    limit: flags.Limit = None,
    subset: flags.Subset = None,
    seed: Annotated[int | None, Option(metavar="N", help="The first seed; by default 0.")] = None,
    rules: flags.Rules = "published",
    agent: Annotated[
        str | None,
        Option(metavar="PROVIDER/MODEL", help="PlayWorld: the model that plays, or `official`."),
    ] = None,
    agent_url: Annotated[str | None, Option(metavar="URL", help="The agent's server.")] = None,
    agent_api_key_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds its key.")
    ] = None,
    agent_retries: flags.JudgeRetries = None,
    max_calls: Annotated[
        int | None, Option(metavar="N", help="Spend no more than N agent calls.")
    ] = None,
    prompts: flags.Prompts = None,
    cache: flags.Cache = None,
    workers: flags.Workers = None,
    gpus: flags.Gpus = None,
    ray: flags.Ray = None,
    timeout: flags.Timeout = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Make the selected videos again.")
    ] = False,
    keep_existing: Annotated[
        bool,
        Option("--keep-existing", help="The world has changed, but not its videos: keep them."),
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what the world would be asked, and ask nothing.")
    ] = False,
) -> None:
    """Make a benchmark's videos with a world model.

    Running a command again resumes it, unless the world, its checkpoint or its settings changed.
    """
    from worldgauge.api.generation import generate
    from worldgauge.cli.progress import show_progress

    chosen_rules: Any = rules
    # Models print as they work, and stdout is for results.
    with show_progress("Generating") as progress, redirect_stdout(sys.stderr):
        result = generate(
            benchmark,
            world,
            data,
            out,
            world_settings=flags.pairs("--world-set", world_setting),
            settings=flags.settings(setting, suite=suite),
            cases=cases,
            split=split,
            limit=limit,
            subset=subset,
            seed=seed,
            rules=chosen_rules,
            agent=agent,
            agent_url=agent_url,
            agent_api_key_env=agent_api_key_env,
            agent_retries=agent_retries,
            max_calls=max_calls,
            prompts=prompts,
            cache=cache,
            workers=workers,
            gpus=gpus,
            ray=ray,
            timeout=timeout,
            overwrite=overwrite,
            keep_existing=keep_existing,
            dry_run=dry_run,
            progress=progress,
        )
    if dry_run:
        _print_preview(result)
        return
    _print_result(result)
    if result.made or result.kept:
        selection = {"--cases": cases, "--limit": limit, "--subset": subset}
        selection["--rules"] = None if rules == "published" else rules
        words: list[object] = ["worldgauge", "eval", benchmark, "--data", data, "--videos", out]
        words += [word for flag, value in selection.items() if value for word in (flag, value)]
        words += [*result.eval_arguments, "--out", f"runs/{out.absolute().name}"]
        _say(f"\nScore them with:\n  {shlex.join(map(str, words))}")
    raise typer.Exit(1 if result.failed else 0)


def _say(text: str) -> None:
    from worldgauge.report.wording import printable

    print(printable(text))


def _print_preview(result: "Generated") -> None:
    from worldgauge.core.files import to_json

    _say(f"{result.world}: {len(result.pending)} to make, {len(result.kept)} already done.")
    for name, preview in list(result.pending.items())[:1]:
        _say(f"\nThe first is {name}:\n{to_json(preview, indent=2)}")


def _print_result(result: "Generated") -> None:
    from worldgauge.report.wording import some

    counts = (
        f"{len(result.made)} made, {len(result.kept)} already done, {len(result.failed)} failed"
    )
    _say(f"{result.world}: {counts}, in {result.folder}")
    by_reason: dict[str, list[str]] = {}
    for name, reason in result.failed.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in list(by_reason.items())[:_MOST_REASONS]:
        _say(f"  {some(names)}: {reason}")
    if result.failed:
        _say("generation.json lists the failures. Run the command again to retry only those.")
