"""Frames against projections worked by hand. At 90 degrees and 320 pixels the focal length is 160."""

import math

import cv2
import numpy as np
import pytest

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.renderer import Renderer

HUES = {"red": 0, "yellow": 55, "green": 125, "cyan": 182, "blue": 232, "magenta": 305}
NORTH = math.pi / 2


def draw(camera, follower=None, **settings):
    return Renderer(Profile(camera=Camera(view_deg=90, noise=0, **settings))).draw(camera, follower)


def saturation(frame):
    return cv2.cvtColor(frame, cv2.COLOR_BGR2HSV)[..., 1] / 255


def colour(frame, x, y):
    hue = 2 * int(cv2.cvtColor(frame, cv2.COLOR_BGR2HSV)[y, x, 0])
    if saturation(frame)[y, x] < 0.4:
        return None
    return min(HUES, key=lambda name: abs((HUES[name] - hue + 180) % 360 - 180))


def test_the_collar_is_where_perspective_puts_it():
    frame = draw((0, 0, 0), (0.2, 0, 0))
    assert (frame.shape, frame.dtype) == ((240, 320, 3), np.uint8)
    # Half its width is 160 * tan(asin(0.035 / 0.2)) = 28.44, and its front 160 * 0.04 / 0.165 = 38.8 tall.
    assert np.flatnonzero(saturation(frame)[130] > 0.8).tolist() == list(range(132, 188))
    assert np.flatnonzero(saturation(frame)[:, 158] > 0.8).tolist() == list(range(120, 158))


def test_an_edge_pixel_mixes_by_area():
    empty, frame = draw((0, 0, 0)), draw((0, 0, 0), (0.2, 0, 0))
    behind, edge, inside = int(empty[130, 131, 0]), int(frame[130, 131, 0]), int(frame[130, 132, 0])
    assert (behind - edge) / (behind - inside) == pytest.approx(0.44, abs=0.02)


@pytest.mark.parametrize(
    ("heading", "left", "right"),
    [(0, "yellow", "green"), (90, "red", "yellow"), (180, "blue", "red"), (-90, "green", "blue")],
)
def test_the_quadrants_turn_with_the_follower(heading, left, right):
    frame = draw((0, 0, 0), (0.2, 0, math.radians(heading)))
    assert (colour(frame, 159, 130), colour(frame, 160, 130)) == (left, right)


def test_turning_left_moves_things_right():
    # Seen 45 degrees less atan(0.5) to the left of the axis, which is 160 / 3 pixels.
    frame = draw((0, -0.2, -math.pi / 4), (0.4, -0.4, 1))
    assert np.flatnonzero(saturation(frame)[125] > 0.5).mean() + 0.5 == pytest.approx(106.7, abs=1)


def test_the_posts_carry_their_codes():
    # Their fronts are 0.38 away, so the colours span rows 120 - 160 * (0.01 to 0.09) / 0.38 = 115.8 to 82.1.
    frame = draw((0, 0.2, NORTH))
    upwards = {x: [colour(frame, x, y) for y in (117, 112, 102, 96, 85, 80)] for x in (80, 160, 240)}
    assert upwards[80] == [None, "magenta", "magenta", "cyan", "cyan", None]
    assert upwards[160] == [None, "magenta", "cyan", "cyan", "magenta", None]
    assert upwards[240] == [None, "cyan", "cyan", "magenta", "magenta", None]


def test_the_wall_and_the_cage_meet_the_floor_in_the_right_rows():
    # The wall, 0.4 away, spans rows 128 to 160; the cage's front, 0.22 away, is at 192.7.
    column = draw((0, 0.2, NORTH))[:, 130].astype(int)
    steps = np.flatnonzero(np.abs(np.diff(column, axis=0)).max(axis=1) > 8) + 1
    assert steps.tolist() == [120, 128, 160, 192, 193]


def test_the_nearer_thing_hides_the_farther():
    low = {"elevation": 0.065}
    assert colour(draw((0, 0, NORTH), **low), 158, 105) == "magenta"
    assert colour(draw((0, 0, NORTH), (0, 0.15, NORTH), **low), 158, 105) == "yellow"


def test_what_is_behind_the_camera_is_not_drawn():
    assert saturation(draw((0, 0, -NORTH), (0, 0.1, 0))).max() < 0.3


def test_noise_has_the_profiles_size_and_repeats_after_reseeding():
    renderer = Renderer(Profile(camera=Camera(noise=3)), seed=7)
    first, second = renderer.draw((0, 0, 0), None), renderer.draw((0, 0, 0), None)
    assert np.std(first.astype(int) - second) == pytest.approx(3 * math.sqrt(2), rel=0.03)
    renderer.reseed(7)
    assert np.array_equal(renderer.draw((0, 0, 0), None), first)


@pytest.mark.parametrize(
    ("camera", "follower"), [((0.7, 0, 0), None), ((0, 0, math.nan), None), ((0, 0, 0), (math.inf, 0, 0))]
)
def test_an_impossible_pose_is_refused(camera, follower):
    with pytest.raises(ValueError, match="must be"):
        draw(camera, follower)
