"""Reading and writing the run folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from worldgauge.core.errors import SetupError, describe
from worldgauge.core.files import inside, read_json, read_jsonl, to_json, write_json, write_text
from worldgauge.core.locks import exclusive
from worldgauge.core.records import Record
from worldgauge.engine.run import FORMAT, CaseInfo, Run, RunInfo, from_known_keys
from worldgauge.engine.transcripts import CALLS_FILE, EVIDENCE_FOLDER

REPORT_FILE = "report.html"

_OUR_NAMES = ("run.json", "records.jsonl", "cases.jsonl", "summary.json", "official")
_STATE_FILE = ".worldgauge.json"
"""Marks the folder as ours, lists the official files that we wrote, and says if a write was cut."""


class NewerFormat(SetupError):
    """A later release wrote the folder, so this one must not write over it."""


def load_run(folder: Path) -> Run:
    if not (folder / "run.json").is_file():
        raise SetupError(f"{folder} is not a run folder: it has no run.json. Check the path.")
    if _read_state(folder).get("writing"):
        raise SetupError(f"{folder} was not written to the end. Run its command again.")
    try:
        info = read_json(folder / "run.json")
        if info["format"] > FORMAT:
            raise NewerFormat(
                f"{folder} has format {info['format']}. Upgrade worldgauge to open it."
            )
        records = [Record.from_json(line) for line in read_jsonl(folder / "records.jsonl")]
        run = Run(
            from_known_keys(RunInfo, info),
            _read_cases(folder, records),
            records,
            read_json(folder / "summary.json"),
            folder,
        )
        _check_files_agree(run)
        return run
    except (KeyError, TypeError, AttributeError) as error:
        raise SetupError(f"{folder} is not a sound run folder ({describe(error)}).") from None


def _check_files_agree(run: Run) -> None:
    cases = {(case.id, case.repeat) for case in run.cases}
    metrics = run.summary["metrics"]
    for record in run.records:
        if (record.case, record.repeat) not in cases or record.metric not in metrics:
            raise SetupError(
                f"{run.folder} has a record of {record.metric} for {record.case}, which its "
                "cases.jsonl or summary.json lacks. Run its command again."
            )


def _read_cases(folder: Path, records: list[Record]) -> list[CaseInfo]:
    if (folder / "cases.jsonl").is_file():
        return [from_known_keys(CaseInfo, line) for line in read_jsonl(folder / "cases.jsonl")]
    slots = dict.fromkeys((record.case, record.repeat, record.group) for record in records)
    return [CaseInfo(id=case, repeat=repeat, group=group) for case, repeat, group in slots]


def _read_state(folder: Path) -> dict[str, Any]:
    with suppress(SetupError, TypeError, ValueError):
        return dict(read_json(folder / _STATE_FILE))
    return {}


@contextmanager
def claim(folder: Path, wanted: RunInfo) -> Iterator[Run | None]:
    """Hold `folder` for one command, and give the run that it already has, if any.

    Files that are not ours are left alone, and refused if they bear a name that we write.
    """
    if folder.exists() and not folder.is_dir():
        raise SetupError(f"--out {folder} is a file. Name a folder.")
    with exclusive(folder):
        earlier = None
        if (folder / _STATE_FILE).exists():
            earlier = _earlier_run(folder)
        elif taken := [
            name
            for name in (*_OUR_NAMES, REPORT_FILE, CALLS_FILE, EVIDENCE_FOLDER)
            if (folder / name).exists()
        ]:
            try:
                earlier = load_run(folder)
            except SetupError:
                raise SetupError(
                    f"--out {folder} holds {taken[0]}, which is not part of a worldgauge run and "
                    "would be overwritten. Choose another folder."
                ) from None
        if earlier is not None:
            _check_same_subject(earlier.info, wanted, folder)
        write_json(folder / _STATE_FILE, _read_state(folder))
        yield earlier


def _earlier_run(folder: Path) -> Run | None:
    try:
        return load_run(folder)
    except NewerFormat:
        raise
    except SetupError:
        return None


def _check_same_subject(earlier: RunInfo, wanted: RunInfo, folder: Path) -> None:
    other_model = earlier.model != wanted.model and earlier.videos != wanted.videos
    if earlier.benchmark != wanted.benchmark or other_model:
        raise SetupError(
            f"--out {folder} holds the run of {earlier.model} on {earlier.benchmark}. "
            "Choose another folder, or delete that one."
        )


def save_run(run: Run, folder: Path, official: Mapping[str, Any], calls: str = "") -> None:
    """A folder whose writing is cut short says so, and cannot be taken for a finished run."""
    written_before = set(_read_state(folder).get("official", ()))
    names = sorted(official)
    write_json(
        folder / _STATE_FILE, {"writing": True, "official": sorted({*written_before, *names})}
    )
    for derived in ("summary.json", REPORT_FILE):
        (folder / derived).unlink(missing_ok=True)

    write_text(folder / "records.jsonl", "".join(to_json(r.to_json()) + "\n" for r in run.records))
    write_text(folder / "cases.jsonl", "".join(to_json(vars(case)) + "\n" for case in run.cases))
    if calls or (folder / CALLS_FILE).exists():
        write_text(folder / CALLS_FILE, calls)
    for name, content in official.items():
        path = inside(folder / "official", name, "the benchmark")
        write_text(path, content if isinstance(content, str) else to_json(content, indent=2) + "\n")
    for name in written_before.difference(names):
        inside(folder / "official", name, folder / _STATE_FILE).unlink(missing_ok=True)
    write_json(folder / "run.json", asdict(run.info))
    write_json(folder / "summary.json", run.summary)
    write_json(folder / _STATE_FILE, {"official": names})
