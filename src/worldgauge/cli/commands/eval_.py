from pathlib import Path
from typing import Annotated, Any

import typer

from worldgauge.cli import flags
from worldgauge.core.errors import SetupError


def command(
    context: typer.Context,
    benchmark: flags.Benchmark,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE_OR_DIR]...", help="With `video`: what to score."),
    ] = None,
    data: flags.Data = None,
    videos: flags.Videos = None,
    out: flags.Out = None,
    model: flags.Model = None,
    metrics: flags.Metrics = None,
    cases: flags.Cases = None,
    case: Annotated[
        Path | None,
        typer.Option(metavar="CASE.json", help="With `video`: the WBench case that they follow."),
    ] = None,
    split: flags.Split = None,
    limit: flags.Limit = None,
    subset: flags.Subset = None,
    profile: flags.Profile = "lite",
    rules: flags.Rules = "published",
    backbone: flags.Backbones = None,
    artifacts: flags.Artifacts = None,
    suite: flags.Suite = None,
    rubrics: flags.Rubrics = None,
    setting: flags.Settings = None,
    judge: flags.Judge = None,
    judge_model: flags.JudgeModel = None,
    judge_url: flags.JudgeUrl = None,
    judge_api_key_env: flags.JudgeKeyEnv = None,
    judge_retries: flags.JudgeRetries = None,
    judge_concurrency: flags.JudgeConcurrency = None,
    judge_repeats: flags.JudgeRepeats = None,
    max_calls: flags.MaxCalls = None,
    prompts: flags.Prompts = None,
    phase: flags.Phase = "all",
    cache: flags.Cache = None,
    workers: flags.Workers = None,
    gpus: flags.Gpus = None,
    ray: flags.Ray = None,
    timeout: flags.Timeout = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything, count the work, and do none of it.")
    ] = False,
    timings: Annotated[bool, typer.Option("--timings", help="Show where the time went.")] = False,
) -> None:
    """Score videos on a benchmark, or with `eval video FILE...` any videos.

    Running a command again resumes it. --verbose shows where unexpected errors arose.
    """
    from worldgauge.api.choices import Choices
    from worldgauge.api.evaluation import loose_videos

    choices: Any = {k: v for k, v in context.params.items() if k in Choices.__annotations__}
    choices["backbones"] = flags.pairs("--backbone", backbone)
    choices["settings"] = flags.settings(setting, suite=suite, rubrics=rubrics)
    subject: tuple[Any, Any, Any] = benchmark, data, videos
    if benchmark == "video":
        if not files and videos is None:
            raise SetupError("`eval video` needs something to score. Name video files or folders.")
        loose, folder = loose_videos([*(files or ()), *([videos] if videos else ())], case)
        subject = loose, None, folder
    elif files or case:
        raise SetupError(f"{benchmark} takes its videos with --videos and its cases with --cases.")

    if dry_run or context.info_name == "check":
        raise typer.Exit(_check(subject, choices, out, dry_run))
    if out is None:
        raise SetupError("--out is missing. Name the run folder to write.")
    raise typer.Exit(_evaluate(subject, choices, out, timings))


def _evaluate(subject: tuple[Any, Any, Any], choices: Any, out: Path, timings: bool) -> int:
    from worldgauge.api.choices import as_options
    from worldgauge.api.evaluation import carry_out
    from worldgauge.benchmarks import find_benchmark
    from worldgauge.cli.progress import show_progress
    from worldgauge.engine.plan import Plan

    benchmark, data, videos = subject
    plan = Plan(find_benchmark(benchmark), as_options(choices, data, videos))
    plan.isolate_models()
    with show_progress("Scoring") as progress:
        run = carry_out(plan, out, progress)

    from worldgauge.report.terminal import open_console, print_run, print_timings

    print_run(run, open_console())
    if timings:
        print_timings(run, open_console(stderr=True))
    return 1 if run.failures else 0


def _check(subject: tuple[Any, Any, Any], choices: Any, out: Path | None, dry_run: bool) -> int:
    from worldgauge.api.preflight import check
    from worldgauge.cli.preflight import print_preflight

    found = check(*subject, out, count_work=dry_run, **choices)
    print_preflight(found)
    # A dry run sends nothing, so it needs no key.
    if found.judge_problem and not dry_run:
        raise SetupError(found.judge_problem)
    return 1 if found.bad_inputs else 0
