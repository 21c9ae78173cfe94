import sys
import time
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.tasks.profile_file import load_profile
from tlrl_embedded.vision.camera_eye import CameraEye
from tlrl_embedded.vision.sources import Stream

CHOSEN = {"ExposureTime": 12345, "AnalogueGain": 2.5, "ColourGains": (1.6, 1.9)}


class Picamera2:
    """The rules of picamera2 0.3.38 that matter here, for a version 2 camera that faces something red."""

    sensor_resolution = (3280, 2464)
    started = closed = unplugged = job_pending = False

    def create_video_configuration(self, main, raw=None, controls=None, queue=True):
        main = {"format": "XBGR8888"} | main
        return {"main": main, "raw": raw or main, "controls": controls or {}, "queue": queue}

    def configure(self, config):
        if self.started:
            raise RuntimeError("configured while running")
        for size in config["main"]["size"], config["raw"]["size"]:
            if type(size) is not tuple or size[0] % 2 or size[1] % 2:
                raise RuntimeError("bad size")
        if config["controls"].keys() - {"FrameRate", *CHOSEN}:
            raise RuntimeError("unknown control")
        assert isinstance(config["controls"].get("ExposureTime", 0), int)
        modes = [(640, 480), (1640, 1232), (1920, 1080), (3280, 2464)]
        self.config, self.mode = config, next(mode for mode in modes if mode >= config["raw"]["size"])

    def start(self):
        self.started = True

    def stop(self):
        assert not self.job_pending, "this would wait for ever"
        self.started = False

    def close(self):
        self.stop()
        self.closed = True

    def cancel_all_and_flush(self):
        self.job_pending = False

    def capture_array(self, name="main", wait=None):
        self.capture_metadata(wait)
        red = {"RGB888": (0, 0, 255), "BGR888": (255, 0, 0), "XBGR8888": (255, 0, 0, 255)}
        width, height = self.config[name]["size"]
        return np.tile(np.uint8(red[self.config[name]["format"]]), (height, width, 1))

    def capture_metadata(self, wait=None):
        if self.unplugged or not self.started:
            assert isinstance(wait, float), "this would wait for ever"
            self.job_pending = True
            raise TimeoutError
        return CHOSEN | self.config["controls"]


@pytest.fixture
def pi(monkeypatch):
    device = Picamera2()
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=lambda: device))
    return device


def test_frames_are_fresh_bgr_and_span_the_sensor(pi):
    with Stream("picamera2", Camera(rate=25)) as stream:
        frame = stream.read()
    assert frame.shape == (240, 320, 3)
    assert frame[0, 0].tolist() == [0, 0, 255]
    assert (pi.mode, pi.config["queue"], pi.config["controls"]) == ((1640, 1232), False, {"FrameRate": 25})
    assert pi.closed


def test_a_lock_holds_at_once_and_is_restored_by_the_profile(pi):
    shortened = CHOSEN | {"ExposureTime": 8333, "AnalogueGain": 3.704, "FrameRate": 30}
    with Stream("picamera2", Camera()) as stream:
        held = stream.lock()
        assert pi.started
        assert pi.config.pop("controls") == shortened
    assert held == {"exposure": 0.008333, "gain": 3.704, "colour_gains": (1.6, 1.9)}
    with Stream("picamera2", Camera(**held)):
        assert pi.config["controls"] == shortened


@pytest.mark.parametrize(
    ("chosen", "locked"),
    [((33000, 2), (0.008333, 7.92)), ((33000, 4), (0.016667, 7.92)), ((3000, 1), (0.003, 1))],
)
def test_a_lock_shortens_the_exposure_as_far_as_the_gain_allows(pi, monkeypatch, chosen, locked):
    monkeypatch.setitem(CHOSEN, "ExposureTime", chosen[0])
    monkeypatch.setitem(CHOSEN, "AnalogueGain", chosen[1])
    with Stream("picamera2", Camera()) as stream:
        held = stream.lock()
    assert (held["exposure"], held["gain"]) == locked


@pytest.mark.parametrize(("mains", "exposure", "gain"), [(50, 0.01, 3.086), (60, 0.008333, 3.704)])
def test_a_lock_trades_exposure_for_gain_to_be_rid_of_bands(pi, lamp, mains, exposure, gain):
    def capture(name, wait):
        now = pi.capture_metadata(wait)
        rows = lamp(mains, next(frames) / 30, now["ExposureTime"] / 1e6, 240)
        return np.uint8(rows * now["ExposureTime"] * now["AnalogueGain"] / 250)[:, None, None]

    frames, pi.capture_array = count(), capture
    with Stream("picamera2", Camera()) as stream:
        held = stream.lock()
        assert np.ptp(stream.read()) <= 1
    assert (held["exposure"], held["gain"]) == (exposure, gain)


def test_a_stored_lens_of_a_cropped_mode_is_refused_by_the_camera_that_it_does_not_fit(pi):
    """At 1280x720, version 2 cropped sees what version 1 sees whole."""
    camera = Camera(height=180, view_deg=53, calibrated_size=(1280, 720))
    with pytest.raises(ValueError, match="mode that crops"):
        Stream("picamera2", camera)
    assert pi.closed
    for measured in (320, 180), (1640, 1232):
        height = 320 * measured[1] // measured[0]
        with Stream("picamera2", Camera(height=height, view_deg=30, calibrated_size=measured)):
            assert pi.started
    pi.sensor_resolution = 2592, 1944
    assert Stream("picamera2", camera).read().shape == (180, 320, 3)


def test_a_loose_cable_times_out_and_the_camera_still_closes(pi, tmp_path):
    (tmp_path / "robot.toml").write_text('camera.source = "picamera2"')
    pi.unplugged = True
    eye = CameraEye(load_profile(tmp_path / "robot.toml"), SimpleNamespace(now=time.monotonic))
    with pytest.raises(OSError, match="ribbon cable"), eye:
        pass
    assert pi.closed


def test_a_missing_library_or_camera_comes_with_its_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(OSError, match="apt install python3-picamera2"):
        Stream("picamera2", Camera())
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=[].pop))
    with pytest.raises(OSError, match="list-cameras"):
        Stream("picamera2", Camera())
