from pathlib import Path

import cv2
import numpy as np
import pytest

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.vision.sources import frames


@pytest.mark.parametrize("upside_down", [False, True])
def test_the_box_surrounds_the_collar(tlrl, upside_down):
    frame = Renderer(Profile()).draw((0, 0.2, -np.pi / 2), (0.08, -0.2, -np.pi / 2))
    cv2.imwrite("in.png", cv2.flip(frame, -1) if upside_down else frame)
    Path("robot.toml").write_text(f"camera.upside_down = {str(upside_down).lower()}")
    assert len(tlrl("see in.png in.png --robot robot.toml --out out.png").stdout.splitlines()) == 1
    picture = cv2.imread("out.png")[:480]
    collar = np.argwhere(np.ptp(picture, axis=2) > 100)
    ink = np.argwhere(picture.max(axis=2) == 0)
    assert ink.max(axis=0)[0] == pytest.approx(collar.max(axis=0)[0] + 4, abs=4)
    assert ink.min(axis=0)[1] == pytest.approx(collar.min(axis=0)[1] - 4, abs=4)


@pytest.mark.parametrize("out", ["new/seen.avi", "seen.mp4", "seen"])
def test_every_frame_is_saved_whatever_its_size(tlrl, write_video, out):
    write_video("clip.avi", 2)
    cv2.imwrite("small.png", np.zeros((50, 70, 3), np.uint8))
    tlrl(f"see clip.avi small.png --out {out}")
    files = [out] if "." in out else Path(out).iterdir()
    assert sum(1 for file in files for _ in frames(str(file), Camera())) == 3


def test_nothing_is_overwritten_and_a_bad_source_leaves_nothing(refused, write_video):
    write_video("clip.avi", 2)
    before = Path("clip.avi").read_bytes()
    assert "exists already" in refused("see clip.avi --out clip.avi")
    assert "exists already" in refused("see clip.avi --out .")
    assert "name a folder" in refused("see clip.avi --out seen.gif")
    assert "absent.png" in refused("see absent.png --out seen")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"clip.avi": before}
