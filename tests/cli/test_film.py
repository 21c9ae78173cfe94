from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageColor

from tlrl_embedded.sim.plan_view import PAPER, PARTNER_INK, ROBOT_INK, SOLID

WORLD = """
size = [3, 3]
robot = { at = [-0.5, 0], heading_deg = 0 }
partner = [{ at = [0.5, 0], kind = "still" }]
box = [{ at = [-1, 1], size = [0.5, 0.5] }]
"""
RUN = "run policy --episodes 1 --world world.toml --film"


@pytest.fixture(autouse=True)
def _policy(tlrl, tmp_path):
    (tmp_path / "world.toml").write_text(WORLD)
    tlrl("train approach --method scripted --episodes 1 --set time_limit=1 --out policy")


def test_a_film_shows_the_world_from_above_beside_the_camera(tlrl):
    tlrl(RUN, "run.gif")
    first = np.asarray(Image.open("run.gif").convert("RGB"), int)
    # The 3 m room fills 294 of the plan's 300 pixels, so a metre is 98.
    places = {ROBOT_INK: (152, 99), PARTNER_INK: (150, 199), SOLID: (52, 52), PAPER: (248, 52)}
    for colour, (row, column) in places.items():
        around = first[row - 2 : row + 3, column - 2 : column + 3]
        assert np.abs(around - ImageColor.getrgb(colour)).max(axis=2).min() < 25, colour
    rows, columns = np.nonzero(np.ptp(first[:300, 300:], axis=2) > 120)
    assert (rows.mean(), columns.mean()) == pytest.approx((156, 200), abs=8), "the collar, straight ahead"


def test_a_video_has_a_picture_for_each_action_and_holds_the_last(tlrl):
    tlrl(RUN, "run.mp4")
    assert cv2.VideoCapture("run.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 4 + 6


def test_a_film_that_cannot_be_made_is_refused_before_the_run(tlrl, refused):
    Path("mine.gif").write_text("mine")
    assert "--overwrite" in refused(RUN, "mine.gif")
    assert Path("mine.gif").read_text() == "mine"
    assert ".gif or" in refused(RUN, "run.txt")
    assert "folder that exists" in refused(RUN, "nowhere/run.gif")
    tlrl("train capture --episodes 1 --out capture")
    assert "capture has none" in refused("run capture --film run.gif")
