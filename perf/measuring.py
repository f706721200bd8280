"""What the scripts here share: clips to score, and timing a command."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from worldgauge.core.arrays import Frame
from worldgauge.video.encode import write_video


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak of the largest process."""


def cost_of(*arguments: object, allowed: tuple[int, ...] = (0,)) -> Cost:
    """Of Python run with these arguments, start-up included."""
    # A child's peak starts at its parent's size, so a small process in between does the measuring.
    go_between = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(code, time.perf_counter() - start,"
        " resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", go_between, sys.executable, *map(str, arguments)]
    code, seconds, peak = subprocess.check_output(command, text=True).split()
    if int(code) not in allowed:
        sys.exit(f"{arguments} ended with status {code}")
    return Cost(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def drifting_texture(count: int, size: tuple[int, int], seed: int) -> Iterator[Frame]:
    """Detail at several scales that turns and zooms, to give the decoder real work."""
    generator, (width, height) = np.random.default_rng(seed), size
    layers = [
        generator.normal(0, 14 * scale**0.25, (1024 // scale,) * 2 + (3,)) for scale in (3, 16, 64)
    ]
    picture = 128 + sum(
        cv2.resize(layer, (1024, 1024), interpolation=cv2.INTER_CUBIC) for layer in layers
    )
    texture = np.clip(picture, 0, 255).astype(np.uint8)
    for index in range(count):
        motion = cv2.getRotationMatrix2D(
            (width / 2, height / 2), 0.3 * index, 1.3 + 0.2 * np.sin(index / 40)
        )
        motion[0, 2] -= width / 160 * index
        yield cv2.warpAffine(texture, motion, size, borderMode=cv2.BORDER_REFLECT)


def write_dataset(
    root: Path, cases: int, frames: int, size: tuple[int, int], **entry: object
) -> tuple[Path, Path]:
    """In WBench's layout, at 24 frames a second. What is already there is kept."""
    data, videos = root / "data", root / "videos"
    (data / "cases").mkdir(parents=True, exist_ok=True)
    turns = [{"turn": n + 1, "type": "navigation", "action": a} for n, a in enumerate("DDAA")]
    for index in range(cases):
        case = {"id": index, "interactions": turns, **entry}
        (data / "cases" / f"case_{index}.json").write_text(json.dumps(case))
        if not (video := videos / f"case_{index}_combined.mp4").exists():
            write_video(video, drifting_texture(frames, size, index), 24, crf=23)
    return data, videos


def scratch_folder(name: str) -> Path:
    """Clips take longer to make than to score, so they are kept between runs."""
    return Path(os.environ.get("WORLDGAUGE_PERF", "runs/perf")).absolute() / name


def fresh(folder: Path) -> Path:
    return folder / str(time.time_ns())
