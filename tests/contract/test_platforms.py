"""One short drive on every platform, with every driver that it takes, against the world's ground truth.

The cases come from the tables, so a new row fails here until it is described below.
"""

import os
import threading
from contextlib import ExitStack
from pkgutil import resolve_name

import cv2
import numpy as np
import pytest

from firmware_bridge.emulators import avr
from firmware_bridge.emulators.ros_arduino import RosArduino
from firmware_bridge.emulators.server import Server
from firmware_bridge.emulators.virtual_board import VirtualBoard
from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.model.camera_profile import EYES
from tlrl_embedded.model.drivers import DEFAULT_DRIVER, DRIVERS
from tlrl_embedded.model.markers import PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms import PLATFORMS
from tlrl_embedded.platforms.wiring import Wiring
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.scene import Scene

OWN_CLASS = """
from firmware_bridge.discovery import serial_port
from tlrl_embedded.control.serial_robot import SerialRobot

class Own(SerialRobot):
    def __init__(self, profile, clock):
        super().__init__(serial_port(profile.board.port), profile, clock)
"""
ROS = {"board.protocol": "ros_arduino_bridge", "neck.range_deg": 0, "ros.ir_pins": [0, 1, 2, 3]}
# For each driver, an emulator of its board and the keys that pick it.
BOARDS = {
    "tlrl": (VirtualBoard, {}),
    "ros_arduino_bridge": (RosArduino, ROS),
    "own": (VirtualBoard, {"board.robot": "own.py:Own"}),
}
# The bench opens its driver as hardware does, and each case of theirs takes real seconds.
PROTOCOLS = {
    "sim": [*DRIVERS],
    "twin": [*DRIVERS],
    "virtual": [DEFAULT_DRIVER],
    "avr": [DEFAULT_DRIVER],
    "mujoco": [DEFAULT_DRIVER],
    "bench": [DEFAULT_DRIVER],
    "hardware": [*DRIVERS, "own"],
}
SPEED_LIMIT = 0.12


class FacingThePartner(Scene):
    def place(self):
        return Pose(-0.25, 0, 0, 0), Pose(0.25, 0, 0, 0)


def serve(board, scene, stack):
    """The port of an emulated board, which drives the scene's robot in real time."""
    wiring, done = Wiring(board, scene), threading.Event()
    server = stack.enter_context(Server(board))
    serving = threading.Thread(target=server.serve, args=(wiring.wait_until, done.is_set))
    serving.start()
    stack.callback(serving.join)
    stack.callback(done.set)
    return server.path


def film_the_partner(profile, path):
    renderer = Renderer(profile)
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 4, (320, 240))
    for _ in range(60):
        writer.write(renderer.draw((-0.25, 0, 0), (0.25, 0, 0)))
    writer.release()
    return path


@pytest.fixture
def opened(name, driver, tmp_path, monkeypatch, request):
    """The platform, and the body whose wheels its board really drives."""
    if name == "avr" and not avr.available() and os.environ.get("CI") != "true":
        pytest.skip("needs simavr")
    if name == "mujoco":
        request.getfixturevalue("mujoco_platform")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN_CLASS)
    new_board, keys = BOARDS[driver]
    row = PLATFORMS["sim" if name == "twin" else name]
    limits = {"safety.max_age": 1, "safety.max_speed": SPEED_LIMIT, "twin.spread": float(name == "twin")}
    profile, random = Profile().updated(keys | limits, "test"), np.random.default_rng(0)
    with ExitStack() as stack:
        if row.real_motors:
            behind = FacingThePartner(profile, random)
            devices = {
                "board.port": serve(new_board(), behind, stack),
                "camera.source": film_the_partner(profile, "camera.avi"),
            }
            profile = profile.updated(devices, "test")
        platform = stack.enter_context(resolve_name(row.entry_point)(profile, FacingThePartner))
        platform.reset(random)
        yield platform, (behind if row.real_motors else platform.scene).world.robot


def test_every_row_has_a_case():
    assert PROTOCOLS.keys() - {"twin"} == PLATFORMS.keys()
    assert BOARDS.keys() - {"own"} == DRIVERS.keys()


@pytest.mark.parametrize(("name", "driver"), [(name, d) for name in PROTOCOLS for d in PROTOCOLS[name]])
def test_it_sees_drives_within_its_limit_counts_and_stops(opened):
    platform, body = opened
    ticks, clock = [], platform.clock
    with ControlLoop(platform.profile, platform.robot, platform.eye, clock, ticked=ticks.append) as loop:
        assert (body.left.travel, body.right.travel) == pytest.approx((0, 0), abs=1e-5)  # Under a tick.
        loop.perform(lambda _: Command(1.0, 1.0, 0.0), action=0, ticks=18)
        assert body.left.duty > 0 < body.right.duty
        for _ in range(12):
            loop.rest()
        assert body.left.duty == body.right.duty == 0

    first, last = ticks[0].reading, ticks[-1].reading
    counted = last.left - first.left, last.right - first.right
    assert min(counted) > 0.02
    assert counted == pytest.approx((body.left.travel, body.right.travel), rel=0.1)
    assert max(tick.command.left for tick in ticks if tick.command) == pytest.approx(SPEED_LIMIT, abs=0.005)
    assert len(last.ir) == 4
    seen = next(tick.sighting.objects[PARTNER] for tick in ticks if PARTNER in tick.sighting.objects)
    assert (seen.x, seen.distance) == pytest.approx((0.5, 0.5), abs=0.08)


@pytest.mark.parametrize("eye", EYES)
def test_a_built_in_eye_is_picked_by_name_and_reports_only_its_objects(eye):
    profile = Profile().updated({"camera.eye": eye}, "test")
    assert not profile.own_classes
    with resolve_name(PLATFORMS["virtual"].entry_point)(profile, FacingThePartner) as platform:
        platform.reset(np.random.default_rng(0))
        assert set() < platform.eye.look().objects.keys() <= set(EYES[eye].objects)
