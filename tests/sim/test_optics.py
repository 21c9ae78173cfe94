import cv2
import numpy as np
import pytest

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.renderer import Renderer

CLEAN = Profile().updated({"camera.noise": 0}, "test")
SCENE = (0.0, -0.2, np.pi / 2), (0.1, 0.1, 1.0)


def draw(changes, **options):
    return Renderer(CLEAN.updated(changes, "test"), **options).draw(*SCENE)


def test_upside_down_is_half_a_turn():
    turned = draw({"camera.upside_down": True})[::-1, ::-1]
    assert np.abs(turned.astype(int) - draw({})).max() <= 3


def test_a_post_is_where_opencv_projects_it():
    distortion = (-0.3, 0.1, 0.002, -0.003, 0)
    lens = {
        "camera.distortion": distortion,
        "camera.centre_x": 0.46,
        "camera.centre_y": 0.55,
        "camera.aspect": 1.1,
    }
    frame = Renderer(CLEAN.updated(lens, "test")).draw((0.0, 0.2, np.pi / 2), None).astype(int)
    coloured = np.ptp(frame, axis=2) > 70
    rows, columns = np.nonzero(coloured[:, 220:])
    focal = 160 / np.tan(np.radians(31))
    matrix = np.array([[focal, 0, 0.46 * 320 - 0.5], [0, 1.1 * focal, 0.55 * 240 - 0.5], [0, 0, 1]])
    # The right post's middle: 0.2 m to the right, 0.05 m above the lens and 0.4 m ahead.
    expected, _ = cv2.projectPoints(
        np.array([[0.2, -0.05, 0.4]]), np.zeros(3), np.zeros(3), matrix, np.array(distortion)
    )
    assert (220 + columns.mean(), rows.mean()) == pytest.approx(expected.ravel(), abs=1.5)


def test_light_is_tinted_and_is_what_the_white_balance_undoes():
    tinted = draw({}, tint=(1, 0.8, 0.5))
    assert tinted.mean(axis=(0, 1)) / draw({}).mean(axis=(0, 1)) == pytest.approx((0.5, 0.8, 1), abs=0.01)
    assert np.array_equal(draw({"colours.white_balance": (1, 1.25, 2)}), tinted)
