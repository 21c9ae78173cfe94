import cv2
import numpy as np
import pytest


@pytest.fixture
def video(tmp_path):
    """Ten frames at 50 a second, of a yellow and green collar whose middle is at x = 100 + 10 * frame."""
    path = str(tmp_path / "walk.avi")
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 50, (320, 240))
    for middle in range(100, 200, 10):
        frame = np.full((240, 320, 3), 150, np.uint8)
        frame[120:150, middle - 24 : middle] = 0, 210, 230
        frame[120:150, middle : middle + 24] = 20, 200, 0
        writer.write(frame)
    writer.release()
    return path


@pytest.fixture(scope="session")
def lamp():
    """Each row's light, as a share of the mean, from a lamp on the mains through a 20 ms rolling shutter."""

    def light(mains, time, exposure, height):
        moments = time + np.linspace(0, 0.02, height)[:, None] + exposure * np.arange(0.5, 32) / 32
        return 1 + 0.5 * np.sin(4 * np.pi * (mains or 0) * moments).mean(axis=1)

    return light
