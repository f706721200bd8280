"""Frames a second that `worldgauge track` reaches at 854x480, decoding included, at two lengths."""

import tempfile
import time
from pathlib import Path

import numpy as np

from worldgauge.api.track import track
from worldgauge.video.encode import write_video
from worldgauge.worlds.sandbox import Lens, rollout

FPS = 24


def main() -> None:
    out = rollout(["W", "left", "D", "W+right"], seconds_per_turn=1, lens=Lens(854, 480)).rgb
    there_and_back = np.concatenate([out, out[::-1]])
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder) / "clip.mp4"
        for count in (8, len(there_and_back), 4 * len(there_and_back)):
            write_video(video, (there_and_back[i % len(there_and_back)] for i in range(count)), FPS)
            wall, cpu = time.perf_counter(), time.process_time()
            valid = track(video).valid.sum()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            # The first few frames only pay for the imports.
            if count > 8:
                rates = f"{valid / wall:.0f} tracked a second ({valid / cpu:.0f} per CPU second)"
                print(f"{count} frames: {rates}")


if __name__ == "__main__":
    main()
