"""A world that turns at half the rate that the plan assumes, and an agent that can tell."""

import math
import re

import cv2
import numpy as np
import pytest
from support.judge_server import JudgeServer
from support.playworld import read, write_tasks

import worldgauge
from worldgauge.video.images import read_image
from worldgauge.worlds.sandbox.adapter import SandboxWorld

PLANNED_RATE = 60
SPIN = {
    "prompt": "Rotate 360 degrees on the spot, then stop.",
    "action": "",
    "action_sequence_steps": [f"hold(RIGHT,{360_000 // PLANNED_RATE}ms)"],
}


class Witness(SandboxWorld):
    """Keeps the true yaw, which the agent is never told."""

    def session(self, start):
        self.latest = super().session(start)
        return self.latest

    def play(self, start):
        self.turned, yaw, steps = 0.0, 0.0, super().play(start)
        action = yield next(steps)
        while True:
            frame = steps.send(action)
            self.turned += (yaw - self.latest.player.yaw_deg + 180) % 360 - 180
            yaw = self.latest.player.yaw_deg
            action = yield frame


def turn_between(first, second, fov_deg):
    """Degrees to the right from one JPEG to another, or None if they share no view."""
    sift = cv2.SIFT_create()
    pictures = [cv2.cvtColor(read_image(jpeg), cv2.COLOR_RGB2GRAY) for jpeg in (first, second)]
    (points, features), (others, theirs) = (sift.detectAndCompute(p, None) for p in pictures)
    height, width = pictures[0].shape
    focal = width / 2 / math.tan(math.radians(fov_deg / 2))

    def bearing(point):
        x, y = point.pt[0] - width / 2, point.pt[1] - height / 2
        return np.degrees([math.atan2(x, focal), math.atan2(y, math.hypot(x, focal))])

    pairs = cv2.BFMatcher().knnMatch(features, theirs, k=2)
    matches = [best for best, next_best in pairs if best.distance < 0.8 * next_best.distance]
    shifts = [bearing(points[m.queryIdx]) - bearing(others[m.trainIdx]) for m in matches]
    level = np.array([across for across, down in shifts if abs(down) < 0.6])
    agreeing = max((level[abs(level - shift) < 1] for shift in level), key=len, default=())
    return float(np.median(agreeing)) if len(agreeing) >= 8 else None


class LookingAgent:
    """Answers from the pictures and the prompt alone. It learns the turn rate from two frames."""

    def __init__(self, fov_deg):
        self.fov_deg, self.seen, self.ms_per_degree = fov_deg, [], None

    def __call__(self, call):
        if not call.images:
            return {"ready": True}
        if held := re.search(r"held for (\d+) of (\d+)", call.text):
            self.learn(call.images[0], int(held[1]))
            self.held = int(held[2])
            short = 360 * self.ms_per_degree - self.held if self.ms_per_degree else 0
            return {"a": "e", "ms": short} if short > 0 else {"a": "k"}
        turned_ms = sum(map(int, re.findall(r"hold\(RIGHT,(\d+)ms\)", call.text)))
        if '"status"' in call.text:
            self.learn(call.images[1], turned_ms)
        if self.ms_per_degree is None:
            return {"actions": ["hold(right,600ms)"]}
        left_ms = 360 * self.ms_per_degree - turned_ms
        offset = turn_between(*call.images, self.fov_deg)
        if offset is not None and turned_ms > 180 * self.ms_per_degree:
            left_ms = -offset * self.ms_per_degree
        is_round = offset is not None and left_ms < 3 * self.ms_per_degree
        # Well short at first, so that the last stretch is judged against the first frame.
        left_ms -= 20 * self.ms_per_degree * (offset is None)
        count = 0 if is_round else max(1, math.ceil(left_ms / 1800))
        steps = [f"hold(right,{max(100, round(left_ms / max(count, 1)))}ms)"] * count
        if '"status"' in call.text:
            return {"status": "done" if is_round else "continue", "actions": steps}
        return {"closed_loop_ok": is_round, "correction_steps": steps}

    def learn(self, image, ms):
        self.seen.append((image, ms))
        if len(self.seen) == 2:
            (first, began), (second, ended) = self.seen
            self.ms_per_degree = (ended - began) / turn_between(first, second, self.fov_deg)


def spin(tmp_path, mode, turn_rate):
    data = write_tasks(tmp_path / "data", {"gc/GC001": SPIN})
    world = Witness(turn_rate=turn_rate, size="320x180", fps=10, landscape=1)
    with JudgeServer(LookingAgent(world.lens.fov_deg)) as server:
        agent = {"agent": "openai/eyes", "agent_url": server.url()}
        settings = {"mode": mode, "closing_rounds": 3}
        made = worldgauge.generate(
            "playworld", world, data, tmp_path / "out", settings=settings, **agent
        )
    assert not made.failed
    return world.turned, read(tmp_path / "out/GC001/result.json")


def test_the_plan_alone_gets_half_way_round(tmp_path):
    turned, result = spin(tmp_path, "preset_only", PLANNED_RATE / 2)
    assert turned == pytest.approx(180, abs=3)
    assert result["agent_decisions"] == []


@pytest.mark.parametrize("mode", ["preset_agent", "agent_only"])
def test_an_agent_that_looks_comes_full_circle_and_stops(tmp_path, mode):
    turned, result = spin(tmp_path, mode, PLANNED_RATE / 2)
    assert turned == pytest.approx(360, abs=5)
    assert (result["agent_stop_reason"], result["agent_errors"]) == ("done", 0)
