"""Frames a second that the sandbox draws at 480x272, with depth and masks."""

import time

from worldgauge.worlds.sandbox import Lens, Player, Session, landscape
from worldgauge.worlds.sandbox.player import Perspective

TURNS = ["W", "left", "W+right", "D", "S"]


def measure(perspective: Perspective) -> None:
    wall, cpu, frames = time.perf_counter(), time.process_time(), 0
    for seed in range(2):
        session = Session(landscape(seed), [Player(perspective=perspective)], lens=Lens(480, 272))
        frames += sum(1 for _ in session.play(TURNS, seconds_per_turn=1))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{perspective}: {frames / wall:.0f} frames/s ({frames / cpu:.0f} per CPU second)")


if __name__ == "__main__":
    measure("first_person")
    measure("third_person")
