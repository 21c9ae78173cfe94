import queue
import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.vision import camera_eye
from tlrl_embedded.vision.camera_eye import CameraEye

CLOCK = SimpleNamespace(now=time.monotonic)
BLANK = np.zeros((240, 320, 3), np.uint8)


def wait_for(condition):
    deadline = time.monotonic() + 5
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def device(monkeypatch):
    """A camera whose read blocks until the test feeds it a frame, or None for a pulled cable."""
    feed, released = queue.Queue(), threading.Event()
    capture = SimpleNamespace(
        isOpened=lambda: True,
        set=lambda *_: True,
        get=lambda _: 30,
        read=lambda: ((frame := feed.get()) is not None, frame),
        release=released.set,
    )
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: capture)
    monkeypatch.setattr(camera_eye, "CLOSE_TIMEOUT", 0.05)
    yield SimpleNamespace(feed=feed.put, released=released)
    feed.put(None)


def test_a_video_plays_once_at_its_own_rate(video):
    start = time.monotonic()
    with CameraEye(Profile(camera=Camera(source=video, latency=0)), CLOCK) as eye:
        wait_for(lambda: eye.look().objects["agent"].x * 320 > 188)
        last = eye.look()
        assert last.time - start >= 9 / 50
        time.sleep(0.06)
        assert eye.look() is last


def test_only_the_newest_frame_is_read_and_stamped_with_its_exposure(device):
    device.feed(BLANK)
    clock = SimpleNamespace(now=iter([10.0, 11.0, 12.0]).__next__)
    with CameraEye(Profile(camera=Camera(latency=0.25)), clock) as eye:
        assert eye.look().time == 9.75
        assert eye.look() is eye.look()
        for frame in BLANK, BLANK, None:
            device.feed(frame)
        wait_for(lambda: eye.error)
        assert eye.look().time == 11.75
        assert "gives no frames" in str(eye.error)


def test_leaving_does_not_wait_for_a_blocked_read(device):
    device.feed(BLANK)
    with CameraEye(Profile(), CLOCK):
        pass
    assert not device.released.is_set()
    device.feed(BLANK)
    assert device.released.wait(5)


def test_a_silent_camera_times_out(device, monkeypatch):
    monkeypatch.setattr(camera_eye, "FIRST_FRAME_TIMEOUT", 0.05)
    with pytest.raises(TimeoutError, match="gave no frame"), CameraEye(Profile(), CLOCK):
        pass


def test_entering_raises_the_sources_error(tmp_path):
    profile = Profile(camera=Camera(source=str(tmp_path / "absent.avi")))
    with pytest.raises(FileNotFoundError, match="absent"), CameraEye(profile, CLOCK):
        pass
