import cv2
import numpy as np
import pytest

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.vision.sources import Stream, frames

SIDES = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT


class Webcam:
    """OpenCV's V4L2 capture over a UVC camera, which hides the exposure that it chooses by itself."""

    def __init__(self):
        self.modes, self.light, self.released = [(320, 240), (640, 480)], 1.0, False
        self.raw_modes, self.raw_rate = self.modes, 60
        self.mains, self.time, self.random = None, 0.0, np.random.default_rng(0)
        self.values = {
            cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG"),
            cv2.CAP_PROP_FRAME_WIDTH: 640,
            cv2.CAP_PROP_FRAME_HEIGHT: 480,
            cv2.CAP_PROP_FPS: 30,
            cv2.CAP_PROP_AUTO_EXPOSURE: 3,
            cv2.CAP_PROP_EXPOSURE: 250,
            cv2.CAP_PROP_GAIN: 16,
            cv2.CAP_PROP_AUTO_WB: 1,
            cv2.CAP_PROP_WB_TEMPERATURE: 4600,
        }

    def isOpened(self):  # noqa: N802
        return True

    def get(self, key):
        raw = self.values[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"YUYV")
        if key in SIDES:
            asked = self.values[cv2.CAP_PROP_FRAME_WIDTH]
            mode = min(self.raw_modes if raw else self.modes, key=lambda mode: abs(mode[0] - asked))
            return mode[SIDES.index(key)]
        if key == cv2.CAP_PROP_FPS and raw:
            return min(self.values[key], self.raw_rate)
        return float(self.values.get(key, -1))

    def set(self, key, value):
        busy = (key == cv2.CAP_PROP_EXPOSURE and self.get(cv2.CAP_PROP_AUTO_EXPOSURE) != 1) or (
            key == cv2.CAP_PROP_WB_TEMPERATURE and self.get(cv2.CAP_PROP_AUTO_WB)
        )
        if busy or key not in self.values:
            return False
        self.values[key] = min(value, 112) if key == cv2.CAP_PROP_GAIN else value
        return True

    def read(self):
        width, height = map(self.get, SIDES)
        self.time += 1 / self.get(cv2.CAP_PROP_FPS)
        levels = np.full(height, 120.0)
        if self.get(cv2.CAP_PROP_AUTO_EXPOSURE) == 1:
            steps, gain = self.get(cv2.CAP_PROP_EXPOSURE), (self.get(cv2.CAP_PROP_GAIN) + 16) / 32
            levels = 1.5 * self.light * steps * gain * self.lamp(self.mains, self.time, steps / 1e4, height)
        rows = (levels + self.random.normal(0, 0.2, height)).round().clip(0, 255).astype(np.uint8)
        return True, np.repeat(rows, width * 3).reshape(height, width, 3)

    def release(self):
        self.released = True


@pytest.fixture
def webcam(monkeypatch, lamp):
    device = Webcam()
    device.lamp = lamp
    monkeypatch.setattr(cv2, "VideoCapture", lambda _, backend: {cv2.CAP_V4L2: device}[backend])
    return device


def first_frame(camera):
    with Stream(0, camera) as stream:
        return stream.read()


def test_it_asks_for_raw_frames_of_the_profiles_size_and_rate(webcam):
    assert first_frame(Camera(rate=60)).shape == (240, 320, 3)
    assert webcam.values[cv2.CAP_PROP_FOURCC].to_bytes(4, "little") == b"YUYV"
    assert webcam.values[cv2.CAP_PROP_FPS] == 60
    assert webcam.released


@pytest.mark.parametrize(
    ("raw_modes", "raw_rate", "size", "chosen"),
    [
        ([(640, 480), (1280, 720)], 10, (1280, 720), b"MJPG"),
        ([(640, 480)], 30, (1280, 720), b"MJPG"),
        ([(1280, 720)], 29.97, (1280, 720), b"YUYV"),
        ([(800, 600)], 20, (800, 600), b"YUYV"),
    ],
)
def test_it_asks_for_mjpg_only_where_that_gives_more(webcam, raw_modes, raw_rate, size, chosen):
    webcam.modes, webcam.raw_modes, webcam.raw_rate = [(640, 480), (1280, 720)], raw_modes, raw_rate
    camera = Camera(height=320 * size[1] // size[0], calibrated_size=size)
    assert first_frame(camera).shape == (camera.height, 320, 3)
    assert webcam.values[cv2.CAP_PROP_FOURCC].to_bytes(4, "little") == chosen


@pytest.mark.parametrize("rate", [25, 30])
@pytest.mark.parametrize(
    ("mains", "light", "exposure"),
    [(50, 0.35, 0.01), (50, 0.12, 0.02), (60, 0.14, 0.0167), (60, 0.6, 0.0083), (60, 1.4, 0.0083)],
)
def test_a_lock_is_the_shortest_that_is_bright_and_shows_no_bands(webcam, rate, mains, light, exposure):
    webcam.mains, webcam.light = mains, light
    with Stream(0, Camera(rate=rate)) as stream:
        held = stream.lock()
    assert held["exposure"] == exposure
    rows = first_frame(Camera(rate=rate, **held))[:, 0, 0]
    assert np.ptp(rows) <= 3
    assert rows.mean() == pytest.approx(120, rel=0.06)


def test_in_daylight_the_exposure_stays_short(webcam):
    webcam.light = 4
    with Stream(0, Camera()) as stream:
        held = stream.lock()
    assert (held["exposure"], held["gain"]) == (pytest.approx(0.002, rel=0.06), 16)


def test_an_earlier_lock_does_not_outlast_its_keys(webcam):
    assert first_frame(Camera(exposure=0.001, colour_temperature=3000)).mean() < 20
    assert first_frame(Camera()).mean() == pytest.approx(120, abs=1)
    assert webcam.get(cv2.CAP_PROP_AUTO_WB) == 1


def test_a_lock_keeps_the_cameras_own_brightness_and_is_restored_after_a_power_cut(webcam):
    with Stream(0, Camera()) as stream:
        held = stream.lock()
    assert held == {"exposure": 0.0083, "gain": pytest.approx(16, abs=2), "colour_temperature": 4600}
    webcam.__init__()
    webcam.light, webcam.values[cv2.CAP_PROP_WB_TEMPERATURE], webcam.values[cv2.CAP_PROP_GAIN] = 0.5, 3000, 99
    assert first_frame(Camera(**held)).mean() == pytest.approx(60, rel=0.06)
    restored = (cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_WB_TEMPERATURE, cv2.CAP_PROP_GAIN)
    assert [webcam.get(key) for key in restored] == [0, 4600, held["gain"]]


def test_in_dim_light_the_exposure_stays_within_a_frame(webcam):
    webcam.light = 0.05
    with Stream(0, Camera()) as stream:
        assert 0.03 < stream.lock()["exposure"] <= 1 / 30


def test_a_camera_with_no_manual_controls_locks_nothing_and_refuses_stored_values(webcam):
    del webcam.values[cv2.CAP_PROP_AUTO_EXPOSURE], webcam.values[cv2.CAP_PROP_WB_TEMPERATURE]
    assert Stream(0, Camera()).lock() == {}
    with pytest.raises(ValueError, match=r"does not accept camera\.exposure, camera\.colour_gains"):
        Stream(0, Camera(exposure=0.01, colour_gains=(1, 2)))
    assert webcam.released


def test_the_calibrated_mode_is_captured_and_rescaled(webcam):
    assert first_frame(Camera(calibrated_size=(640, 480))).shape == (240, 320, 3)
    assert webcam.values[cv2.CAP_PROP_FRAME_WIDTH] == 640


def test_another_mode_is_refused(webcam, tmp_path):
    wide = Camera(calibrated_size=(1280, 720))
    with pytest.raises(ValueError, match="gives 640x480, not the 1280x960"):
        first_frame(Camera(calibrated_size=(1280, 960)))
    with pytest.raises(ValueError, match="320x240, but the camera was calibrated at 1280x720"):
        first_frame(wide)
    cv2.imwrite(path := str(tmp_path / "square.png"), np.zeros((64, 64), np.uint8))
    with pytest.raises(ValueError, match=r"square\.png is 64x64"):
        list(frames(path, wide))


def test_a_camera_that_opens_but_gives_nothing_points_to_picamera2(webcam):
    webcam.read = lambda: (False, None)
    with pytest.raises(OSError, match=r"gives no frames.*picamera2"):
        first_frame(Camera())
