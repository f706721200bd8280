import numpy as np
import pytest

from worldgauge.core.errors import SetupError
from worldgauge.worlds.sandbox import LOOKS, Lens, Player, Session, camera_pose, landscape, turn


def session_with(*players):
    return Session(landscape(0), players, lens=Lens(160, 90), fps=10)


def moved_by(keys, perspective, seconds=1):
    """The last pose in the axes of the first."""
    session = session_with(Player(perspective=perspective, yaw_deg=37))
    start = session.view().pose
    for _ in range(10 * seconds):
        session.advance(keys)
    return np.linalg.inv(start) @ session.view().pose


@pytest.mark.parametrize("perspective", ["first_person", "third_person"])
@pytest.mark.parametrize(
    ("keys", "direction"),
    [("W", (0, 1)), ("S", (0, -1)), ("A", (-1, 0)), ("D", (1, 0)), ("W+A", (-1, 1))],
)
def test_movement_keys_walk_straight(keys, direction, perspective):
    x, z = 1.5 * np.array(direction) / np.linalg.norm(direction)
    expected = np.eye(4)
    expected[:3, 3] = x, 0, z
    np.testing.assert_allclose(moved_by(keys, perspective), expected, atol=1e-9)


@pytest.mark.parametrize(("perspective", "radius"), [("first_person", 0), ("third_person", 5)])
@pytest.mark.parametrize(
    ("key", "axis", "degrees"),
    [("right", 1, 30), ("left", 1, -30), ("up", 0, 15), ("down", 0, -15)],
)
def test_turning_keys_rotate_about_the_subject(key, axis, degrees, perspective, radius):
    pose, subject = moved_by(key, perspective), np.array([0, 0, radius])
    np.testing.assert_allclose(pose[:3, :3], turn(axis, degrees), atol=1e-9)
    np.testing.assert_allclose(pose[:3, 3], subject - turn(axis, degrees) @ subject, atol=1e-9)


def test_walking_while_turning_is_an_arc_in_first_person_and_a_line_in_third():
    radius = 1.5 / np.radians(30)
    arc = moved_by("W+right", "first_person", seconds=3)
    np.testing.assert_allclose(arc[:3, 3], (radius, 0, radius), atol=1e-3)
    orbit = moved_by("W+right", "third_person", seconds=3)
    np.testing.assert_allclose(orbit @ (0, 0, 5, 1), (0, 0, 9.5, 1), atol=1e-9)


def test_yaw_and_pitch_follow_minecraft_recordings():
    yaw, pitch = np.radians((70, -20))
    forward = np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)])
    right = np.array([-np.cos(yaw), 0, np.sin(yaw)])
    expected = np.column_stack([right, np.cross(forward, right), forward])
    np.testing.assert_allclose(camera_pose((0, 0, 0), 70, -20)[:3, :3], expected, atol=1e-12)


def test_players_slide_along_walls_and_land_on_the_ground():
    session = session_with(Player(position=(0.5, 2.3, 0.5), yaw_deg=30))
    session.scene.blocks.fill((-9, 0, 2), (9, 5, 2), "bricks")
    for _ in range(40):
        session.advance("W")
    x, y, z = session.player.feet
    assert (x, y) == (pytest.approx(3.5), 0)
    assert 1.55 < z <= 1.7


def test_a_following_camera_stays_in_front_of_walls():
    session = session_with(Player(perspective="third_person"))
    session.scene.blocks.fill((-3, 0, -3), (3, 5, -3), "bricks")
    assert -2 < session.view().pose[2, 3] < -1
    assert session.look().mask("player").any()


def test_two_players_see_each_other_and_each_others_blocks():
    other = Player("B", position=(0.5, 0, 6.5), yaw_deg=180, look=LOOKS[1])
    session = session_with(Player("A", pitch_deg=-15), other)
    session.advance({"B": "W"})
    assert (session.players["A"].feet[2], other.feet[2]) == (0.5, pytest.approx(6.35))
    assert session.look("A").mask("B").any()
    assert not session.look("A").mask("A").any()
    seen = session.look("B").mask("A").sum()

    session.players["A"].pitch_deg = -35
    ground, above = session.players["A"].aim(session.scene.blocks)
    assert (ground, above) == ((0, -1, 2), (0, 0, 2))
    session.scene.blocks[above] = "clay"
    assert 0 < session.look("B").mask("A").sum() < 0.8 * seen


def test_a_scripted_camera_ignores_the_keys():
    session = session_with(Player(camera=lambda seconds: camera_pose((seconds, 3, -4))))
    *_, last = session.hold("left", 0.3)
    np.testing.assert_allclose(last.pose, camera_pose((0.3, 3, -4)))


@pytest.mark.parametrize(
    ("keys", "message"), [("W+jump", "Unknown key"), ({"C": "W"}, "No player")]
)
def test_wrong_keys_are_refused(keys, message):
    with pytest.raises(SetupError, match=message):
        session_with().advance(keys)
