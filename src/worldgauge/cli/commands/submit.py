from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from worldgauge.cli import flags
from worldgauge.core.errors import SetupError


def command(
    data: Annotated[Path, Option(metavar="DIR", help="WBench's dataset.")],
    benchmark: Annotated[str, Argument(metavar="[wbench]", show_default=False)] = "wbench",
    videos: flags.Videos = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The bundle goes in DIR/MODEL.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="It names the folder.")] = None,
    kind: Annotated[
        str | None, Option("--type", metavar="T", help="text (all cases), camera or action (navi).")
    ] = None,
    org: Annotated[str | None, Option(metavar="NAME")] = None,
    contact: Annotated[str | None, Option(metavar="E-MAIL")] = None,
    display_name: Annotated[str | None, Option(metavar="NAME")] = None,
    sampled_by: Annotated[str | None, Option(metavar="NAME")] = None,
    run: Annotated[
        Path | None, Option("--run", metavar="RUN", help="Add this run's report.json.")
    ] = None,
    check: Annotated[
        Path | None, Option(metavar="BUNDLE", help="Check a bundle that exists, and build none.")
    ] = None,
    zipped: Annotated[
        bool, Option("--zip", help="Also write it as one file, for `serve`.")
    ] = False,
    upload: Annotated[
        str | None, Option(metavar="USER/REPO", help="Upload it to this Hugging Face dataset.")
    ] = None,
    public: Annotated[bool, Option("--public", help="Create that dataset as public.")] = False,
) -> None:
    """Build and check a WBench submission. It is uploaded only with --upload."""
    from worldgauge.api import submission
    from worldgauge.cli.progress import show_progress

    if benchmark != "wbench":
        raise SetupError(f"Only wbench defines a submission. For {benchmark}, send RUN/official/.")
    with show_progress("Checking videos") as progress:
        if check is not None:
            submission.check_submission(folder := check, data, progress=progress)
        elif videos and out and model and kind and org and contact:
            folder = submission.build_submission(
                data,
                videos,
                out,
                model=model,
                type=kind,
                org=org,
                contact=contact,
                display_name=display_name,
                sampled_by=sampled_by,
                run=run,
                progress=progress,
            )
        else:
            raise SetupError(
                "A bundle needs --videos, --out, --model, --type, --org and --contact."
            )
    print(f"{folder} passes all of WBench's checks.")
    if zipped:
        print(submission.archive_submission(folder))
    if upload is not None:
        address = submission.upload_submission(folder, upload, private=not public)
        print(
            f"Uploaded to {address}. Send the organisers that link, with access if it is private."
        )
