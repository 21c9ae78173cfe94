"""`tlrl bench`. No test here judges a time, which would depend on the machine's load."""

import json
import time
from pathlib import Path

import pytest

from tlrl_embedded.cli import devices
from tlrl_embedded.doctor.speed import describe_speed
from tlrl_embedded.sim import rendered_eye


@pytest.fixture(autouse=True)
def _one_episode(monkeypatch):
    monkeypatch.setattr(devices, "SECONDS", 0)


def test_it_times_the_profiles_frames_without_their_drawing_and_opens_no_device(tlrl, monkeypatch):
    shapes, hours = set(), []
    draw, counter = rendered_eye.arriving_frame, time.perf_counter

    def draw_for_an_hour(*arguments):
        frame = draw(*arguments)
        shapes.add(frame.shape)
        hours.append(3600)
        return frame

    monkeypatch.setattr(rendered_eye, "arriving_frame", draw_for_an_hour)
    monkeypatch.setattr(time, "perf_counter", lambda: counter() + sum(hours))
    Path("robot.toml").write_text(
        'board.port = "absent"\n[camera]\nsource = "absent.avi"\nwidth = 160\nheight = 120\nrate = 20\n'
    )
    measured = json.loads(tlrl("bench --robot robot.toml --json").stdout)
    stages = measured["latency_ms"]
    assert shapes == {(120, 160, 3)}
    assert measured["camera"] == {"width": 160, "height": 120, "rate": 20}
    assert stages["respond"]["count"] == stages["tick"]["count"] == 10 * stages["plan"]["count"]
    assert stages["look"]["p99"] <= stages["respond"]["p99"] <= stages["tick"]["p99"] < 3600_000
    assert measured["sustained_rate"] == int(1000 / stages["tick"]["p99"])
    assert measured["peak_memory_mb"] > 20
    assert [path.name for path in Path().iterdir()] == ["robot.toml"]


@pytest.mark.parametrize(
    ("sustained", "verdict"),
    [(1500, "1,500 ticks a second. That is 50.0 times"), (29, "less than your camera.rate of 30: lower it")],
)
def test_it_says_whether_the_computer_keeps_up(sustained, verdict):
    measured = {
        "camera": {"width": 320, "height": 240, "rate": 30.0},
        "sustained_rate": sustained,
        "peak_memory_mb": 90,
        "latency_ms": {"respond": {"p50": 0.1, "p99": 0.25, "max": 1}},
    }
    assert verdict in describe_speed(measured)
