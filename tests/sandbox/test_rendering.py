import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from worldgauge.core.errors import SetupError
from worldgauge.worlds.sandbox import (
    Blocks,
    Box,
    Entity,
    Lens,
    Scene,
    View,
    camera_pose,
    landscape,
    look_at,
    render,
    rollout,
    turn,
)

LENS = Lens(240, 136)


def floor():
    blocks = Blocks((-20, -1, -20), (40, 10, 40))
    blocks.fill((-20, -1, -20), (19, -1, 19), "stone")
    return Scene(blocks)


@pytest.mark.parametrize(
    ("seed", "fov", "position", "yaw", "pitch"),
    [
        (0, 50, (0.5, 1.6, 0.5), 0, 0),
        (1, 90, (4.2, 0.4, -7.1), 130, 20),
        (2, 70, (1, 25, 3), 250, -60),
    ],
)
def test_depth_agrees_with_ray_casting(seed, fov, position, yaw, pitch):
    scene, lens, pose = landscape(seed), Lens(320, 180, fov), camera_pose(position, yaw, pitch)
    depth = render(View(scene, pose, lens)).depth[::3, ::3].ravel()
    rays = np.stack(lens.rays(pose[:3, :3]), axis=-1)[::3, ::3].reshape(-1, 3)
    truth = scene.blocks.cast(position, rays).distances

    assert np.isclose(depth, truth, rtol=1e-3).mean() > 0.93
    assert (np.isinf(depth) & np.isfinite(truth)).mean() < 0.002


def test_features_move_as_poses_and_depth_say():
    clip = rollout(["W+left"], seed=3, seconds_per_turn=0.2, fps=10, lens=Lens(320, 180))
    first, second = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in clip.rgb)
    land = np.isfinite(clip.depth[0]).astype(np.uint8)
    corners = cv2.goodFeaturesToTrack(first, 400, 0.02, 6, mask=land)[:, 0]
    tracked, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, None, winSize=(11, 11))

    columns, rows = corners.astype(int).T
    rays = np.stack(clip.lens.rays(clip.poses[0, :3, :3]), axis=-1)[rows, columns]
    points = clip.poses[0, :3, 3] + rays * clip.depth[0, rows, columns, None]
    errors = np.linalg.norm(clip.lens.project(points, clip.poses[1])[:, :2] - tracked, axis=1)

    assert found.sum() > 200
    assert np.median(errors[found[:, 0] > 0]) < 0.25


def test_distant_ground_does_not_shimmer():
    scene = floor()
    near, far = slice(120, 136), slice(84, 90)
    a, b = (render(View(scene, camera_pose((x, 1.6, 0)), LENS)).rgb.astype(int) for x in (0, 0.02))
    assert np.abs(a - b)[far].mean() < np.abs(a - b)[near].mean()


def test_the_seed_alone_decides_the_picture():
    def picture(seed):
        return rollout(["W"], seed=seed, seconds_per_turn=1, fps=1, lens=LENS).rgb[0].astype(int)

    np.testing.assert_array_equal(picture(1), picture(1))
    assert np.abs(picture(1) - picture(5)).mean() > 10
    assert len(landscape(1).landmarks) == 8


def test_a_box_has_its_colour_size_and_depth_and_can_be_hidden():
    scene, pose = floor(), camera_pose((0, 2, 0))
    box = Box((0, 2, 5.25), (0.5, 1, 2), (220, 20, 20), turn(1, 90))
    view = View(scene, pose, LENS, (Entity("box", (box,)),))

    frame = render(view)
    mask = frame.mask("box")
    assert mask.sum() == pytest.approx(2 * (LENS.focal / 5) ** 2, rel=0.04)
    np.testing.assert_allclose(frame.depth[mask], 5, rtol=1e-4)
    red, green, _ = frame.rgb[mask].mean(axis=0)
    assert red > 3 * green
    assert not frame.mask("nobody").any()

    scene.blocks.fill((0, 0, 3), (4, 5, 3), "bricks")
    assert render(view).mask("box").sum() == pytest.approx(mask.sum() / 2, rel=0.08)


def test_minecraft_commands_build_a_map_and_edits_show_at_once():
    blocks = Blocks((665, 60, -35), (71, 40, 71))
    blocks.run(["fill 710 63 9 690 63 -9 minecraft:tuff", "/setblock 700 64 0 minecraft:blue_wool"])
    view = View(Scene(blocks), look_at((700.5, 65.6, -3), (700.5, 64.5, 0)), LENS)
    red, _, blue = render(view).rgb[68, 120].astype(int)
    assert blue > 2 * red
    assert (blocks[690, 63, -9], blocks[689, 63, -9], blocks[0, 0, 0]) == ("tuff", "air", "air")

    before = render(view).depth[68, 120]
    blocks[700, 64, 0] = "minecraft:air"
    assert render(view).depth[68, 120] > before + 1

    with pytest.raises(SetupError, match="Cannot apply 'fill 1 2 stone'"):
        blocks.run(["fill 1 2 stone"])


def test_an_empty_map_is_all_sky():
    frame = render(View(Scene(Blocks((0, 0, 0), (4, 4, 4))), camera_pose((2, 2, 2)), LENS))
    assert np.isposinf(frame.depth).all()
    assert frame.rgb.min() > 40


def test_the_manuals_examples_run():
    manual = (Path(__file__).parents[2] / "docs" / "sandbox.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})
