"""Building, checking and uploading a WBench submission."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from worldgauge.api.choices import PathLike, as_path
from worldgauge.api.runs import RunLike, as_run
from worldgauge.benchmarks.wbench import bundle, official
from worldgauge.benchmarks.wbench.case import WBenchCase
from worldgauge.benchmarks.wbench.dataset import read_cases, with_videos
from worldgauge.core.errors import SetupError, Unscored, describe
from worldgauge.core.files import check_name, replacing, validate, write_json
from worldgauge.engine.run import Run
from worldgauge.engine.workers.job import Values
from worldgauge.video.signals import Probe
from worldgauge.video.source import Video, VideoInfo

Progress = Callable[[int, int], None]

_MOST_PROBLEMS = 10


def build_submission(
    data: PathLike,
    videos: PathLike,
    out: PathLike,
    *,
    model: str,
    type: str,
    org: str,
    contact: str,
    display_name: str | None = None,
    sampled_by: str | None = None,
    run: RunLike | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write `out/<model>/`, which appears only if it passes every check, and give its path.

    `run` adds the self-scored `report.json`. Videos that are not mp4 are encoded anew.
    """
    given = {"model_name": model, "type": type, "display_name": display_name or model}
    given |= {"org": org, "contact": contact}
    meta = validate(bundle.Meta, {**given, "sampled_by": sampled_by}, "The submission")
    target = as_path(out) / check_name(meta.model_name, "--model")
    if target.exists():
        raise SetupError(f"{target} exists. Delete it, or pick another --out.")
    cases = meta.due_cases(with_videos(read_cases(as_path(data)), as_path(videos), "uniform"))
    _refuse([f"{case.video.path} is missing" for case in cases if not case.video.path.exists()])
    report = None if run is None else _own_report(as_run(run), cases)

    decoded = _decode({case.id: case.video for case in cases}, progress)
    _refuse([str(found) for found in decoded.values() if isinstance(found, Unscored)])
    infos = {name: info for name, info in decoded.items() if isinstance(info, VideoInfo)}
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        folder = Path(scratch) / target.name
        counted = meta.model_copy(update={"num_videos": len(cases), "split": meta.due_split})
        write_json(folder / "meta.json", counted.model_dump(exclude_none=True))
        _write_turns(folder, cases, infos)
        _refuse(bundle.video_problems(folder, cases, decoded))
        for case in cases:
            _copy_as_mp4(case.video, infos[case.id], bundle.video_file(folder, case.id))
        if report is not None:
            write_json(folder / "report.json", report | {"model": meta.model_name})
        folder.rename(target)
    return target


def check_submission(
    folder: PathLike, data: PathLike, *, name: str | None = None, progress: Progress | None = None
) -> None:
    """Make all of WBench's documented checks, and raise `SetupError` with what fails."""
    path = as_path(folder)
    meta = bundle.read_meta(path)
    cases = meta.due_cases(read_cases(as_path(data)))
    _refuse(bundle.layout_problems(path, name or path.resolve().name, meta, cases))
    decoded = _decode(
        {case.id: Video(bundle.video_file(path, case.id)) for case in cases}, progress
    )
    _refuse(bundle.video_problems(path, cases, decoded))


def archive_submission(folder: Path) -> Path:
    """The bundle as one zip file beside it, as `worldgauge serve` takes it."""
    import zipfile

    folder = folder.resolve()
    target = folder.with_name(f"{folder.name}.zip")
    with (
        replacing(target) as scratch,
        zipfile.ZipFile(scratch, "w", strict_timestamps=False) as zipped,
    ):
        for file in _bundle_files(folder):
            zipped.write(file, file.relative_to(folder.parent))
    return target


def upload_submission(folder: Path, repository: str, *, private: bool = True) -> str:
    """Put the bundle into a Hugging Face dataset, as the signed-in user, and give its address."""
    from huggingface_hub import HfApi

    folder, hub = folder.resolve(), HfApi()
    try:
        address = hub.create_repo(repository, repo_type="dataset", private=private, exist_ok=True)
        hub.upload_folder(
            repo_id=address.repo_id,
            repo_type="dataset",
            folder_path=folder,
            path_in_repo=folder.name,
            allow_patterns=["meta.json", "turns.json", "report.json", "videos/case_*.mp4"],
        )
    except Exception as error:  # The client raises its HTTP library's errors as well as its own.
        raise SetupError(
            f"The upload to {repository} failed ({describe(error)[:200]}). The bundle is intact: "
            f"sign in with `hf auth login`, then pass --check {folder} --upload {repository}."
        ) from None
    return str(address)


def _bundle_files(folder: Path) -> list[Path]:
    documents = [folder / name for name in ("meta.json", "turns.json", "report.json")]
    return [*filter(Path.is_file, documents), *sorted(folder.glob("videos/case_*.mp4"))]


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        listed = "".join(f"\n  {problem}" for problem in problems[:_MOST_PROBLEMS])
        rest = len(problems) - _MOST_PROBLEMS
        raise SetupError(
            f"The submission is not valid:{listed}" + f"\n  and {rest} more" * (rest > 0)
        )


def _decode(videos: dict[str, Video], progress: Progress | None) -> dict[str, VideoInfo | Unscored]:
    found: dict[str, VideoInfo | Unscored] = {}
    for name, video in videos.items():
        try:
            found[name] = Probe(video).compute(Values({}))
        except Unscored as failure:
            found[name] = failure
        if progress is not None:
            progress(len(found), len(videos))
    return found


def _write_turns(folder: Path, cases: Sequence[WBenchCase], infos: dict[str, VideoInfo]) -> None:
    """Only if the videos came with bounds: made-up ones would pass for the model's own."""
    bounds = {c.id: {"turn_frames": c.split.bounds} for c in cases if c.split.rule == "provided"}
    if bounds:
        fps = round(infos[cases[0].id].fps, 3)
        write_json(
            folder / "turns.json", {"fps": int(fps) if fps.is_integer() else fps, "cases": bounds}
        )


def _copy_as_mp4(video: Video, info: VideoInfo, target: Path) -> None:
    from worldgauge.video.encode import write_video

    target.parent.mkdir(exist_ok=True)
    if video.path.is_file() and video.path.suffix.lower() == ".mp4":
        shutil.copyfile(video.path, target)
    else:
        write_video(target, video.frames(), info.exact_fps)


def _own_report(run: Run, cases: Sequence[WBenchCase]) -> dict[str, object]:
    scored = {case.id: next(iter(case.videos.values()), {}).get("digest") for case in run.cases}
    metrics = run.summary["metrics"]
    stand_ins = [name for name, m in metrics.items() if m["scored"] and m["fidelity"] == "stand_in"]
    problem = None
    if run.info.benchmark != "wbench" or run.info.rules != "published":
        problem = "is not a WBench run under the published rules"
    elif stand_ins:
        problem = f"scored {stand_ins[0]} with a stand-in, which is not WBench's number"
    elif not run.summary["complete"]:
        problem = "has failed or unfinished records"
    elif scored != {case.id: case.video.digest() for case in cases}:
        problem = "did not score exactly these videos"
    if problem:
        raise SetupError(
            f"--run {run.folder} {problem}. Leave it out, and the organisers will score."
        )
    return dict(official.report(run))
