import math
import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from calibration.boards import Board
from calibration.cli.markers import markers

pytestmark = pytest.mark.skipif(
    not shutil.which("pdftoppm") and os.environ.get("CI") != "true",
    reason="needs pdftoppm, from poppler-utils",
)
PIXELS_PER_MM = 4


@pytest.fixture
def printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def pages(*arguments):
        result = CliRunner().invoke(markers, arguments, catch_exceptions=False)
        subprocess.run(["pdftoppm", "-r", str(25.4 * PIXELS_PER_MM), "markers.pdf", "page"], check=True)
        return result.output, *(cv2.imread(f"page-{number}.ppm") for number in (1, 2, 3))

    return pages


def panels(page, hue):
    """Left, top, width and height in millimetres, in reading order."""
    mask = cv2.inRange(
        cv2.cvtColor(page, cv2.COLOR_BGR2HSV), (hue // 2 - 5, 150, 150), (hue // 2 + 5, 255, 255)
    )
    boxes = cv2.connectedComponentsWithStats(mask)[2][1:, :4] / PIXELS_PER_MM
    return boxes[boxes[:, 2:].min(axis=1) > 2]


def test_the_default_pages_are_true_to_scale_on_a4(printed):
    _, collar, posts, board = printed()
    for page in collar, posts, board:
        assert page.shape[:2] == pytest.approx((210 * 4, 297 * 4), abs=1)
        assert (page[round(199.5 * 4), : 114 * 4, 0] < 128).sum() / 4 == pytest.approx(100, abs=0.3)

    red_yellow_green_blue = np.concatenate([panels(collar, hue) for hue in (0, 55, 125, 232)])
    assert np.diff(red_yellow_green_blue[:, 0]) == pytest.approx([70 * math.pi / 4] * 3, abs=0.5)
    assert red_yellow_green_blue[:, 2:] == pytest.approx(np.array([[55, 40]] * 4), abs=0.5)

    cyan, magenta = panels(posts, 182), panels(posts, 305)
    assert np.concatenate([cyan, magenta])[:, 2] == pytest.approx([40 * math.pi] * 7, abs=0.5)
    assert cyan[:, 3] == pytest.approx([40, 80 / 3, 40], abs=0.5)
    assert magenta[:, 3] == pytest.approx([80 / 3, 40, 80 / 3, 40], abs=0.5)
    # The left post has cyan above magenta, and the right post has it below.
    assert (magenta[1, 1] - cyan[0, 1], cyan[2, 1] - magenta[3, 1]) == pytest.approx((40, 40), abs=0.5)

    assert np.ptp(Board().find(board).pixels, axis=0) / 4 == pytest.approx([200, 125], abs=0.3)


def test_sizes_follow_the_profile_and_a_page_grows_sooner_than_shrink_them(printed):
    Path("robot.toml").write_text("collar.diameter = 0.1\ncolours.green = 150")
    output, collar, _, board = printed("--charuco", "--board", "7x5", "--square", "30")
    assert "Page 1: the collar, on 346 x 210 mm: larger than A4." in output
    assert panels(collar, 125)[0, 2] == pytest.approx(25 * math.pi, abs=0.5)
    view = Board(7, 5, 0.03, charuco=True).find(board)
    assert len(view.pixels) == 35
    assert (view.pixels - view.pixels[0]) / 4 == pytest.approx(1000 * view.points[:, :2], abs=0.3)
