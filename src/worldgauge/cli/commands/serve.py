from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from worldgauge.cli import flags


def command(
    context: Context,
    data: Annotated[Path, Option(metavar="DIR", help="WBench's dataset.")],
    store: Annotated[Path, Option(metavar="DIR", help="For the queue, bundles and runs.")] = Path(
        "worldgauge-service"
    ),
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Others may read all results.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N")] = 8000,
    max_size: Annotated[str, Option(metavar="SIZE", help="Of a bundle, packed or not.")] = "20GB",
    metrics: flags.Metrics = None,
    profile: flags.Profile = "lite",
    rules: flags.Rules = "published",
    backbone: flags.Backbones = None,
    judge: flags.Judge = None,
    judge_url: flags.JudgeUrl = None,
    judge_api_key_env: flags.JudgeKeyEnv = None,
    judge_concurrency: flags.JudgeConcurrency = None,
    max_calls: flags.MaxCalls = None,
    cache: flags.Cache = None,
    workers: flags.Workers = None,
    gpus: flags.Gpus = None,
) -> None:
    """Run a submission service for WBench bundles. Submitting takes $WORLDGAUGE_TOKEN."""
    from worldgauge.api.choices import Choices
    from worldgauge.api.service.server import serve

    choices: Any = {k: v for k, v in context.params.items() if k in Choices.__annotations__}
    choices["backbones"] = flags.pairs("--backbone", backbone)
    serve(
        data, store, host=host, port=port, max_bytes=flags.size("--max-size", max_size), **choices
    )
