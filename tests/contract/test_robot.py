"""What a Robot owes the loop in detail, on every platform with simulated time."""

import math
import os
from contextlib import ExitStack
from pkgutil import resolve_name

import numpy as np
import pytest

from firmware_bridge.emulators import avr
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms import PLATFORMS
from tlrl_embedded.sim.scene import Scene

TICK = 1 / 30
needs_avr = pytest.mark.skipif(not avr.available() and os.environ.get("CI") != "true", reason="needs simavr")

SETTLING = 1e-5
"""Metres that a wheel may roll as a rigid body comes to rest on the floor."""


class Track:
    def __init__(self, platform):
        self.robot, self.eye, self.clock = platform.robot, platform.eye, platform.clock
        self.body = platform.scene.world.robot

    def run(self, seconds, command=None):
        for _ in range(round(seconds / TICK)):
            if command:
                self.robot.send(command)
            self.clock.wait_until(self.clock.now() + TICK)
            reading = self.robot.read()
        return reading

    def speeds(self, command):
        """The wheels' true speeds, once they have settled."""
        self.run(0.5, command)
        left, right = self.body.left.travel, self.body.right.travel
        self.run(0.5, command)
        return (self.body.left.travel - left) / 0.5, (self.body.right.travel - right) / 0.5


@pytest.fixture(
    params=[
        pytest.param(name, marks=[needs_avr] * (name == "avr"))
        for name, row in PLATFORMS.items()
        if not row.real_motors
    ]
)
def track(request, make_profile):
    """A robot at x, facing along that axis, with the partner 0.4 m to its left."""

    def make(x=-0.2, **changes):
        class Staged(Scene):
            def place(self):
                return Pose(x, 0, 0, 0), Pose(x, 0.4, 0, 0)

        profile = make_profile(wheels__slip=0, **changes)
        platform = stack.enter_context(resolve_name(PLATFORMS[request.param].entry_point)(profile, Staged))
        platform.reset(np.random.default_rng(0))
        return Track(platform)

    with ExitStack() as stack:
        yield make


def test_it_stands_still_until_told_and_its_data_stay_fresh(track):
    track = track()
    reading = track.run(0.5)
    assert (track.body.left.travel, track.body.right.travel) == pytest.approx((0, 0), abs=SETTLING)
    assert reading.left == reading.right == 0
    assert 0 <= track.clock.now() - reading.time < 0.05
    assert track.eye.look().time == pytest.approx(track.clock.now() - 0.05)
    assert reading.battery == pytest.approx(7.4, abs=0.05)


@pytest.mark.parametrize("speeds", [(0.15, 0.15), (-0.1, -0.1), (-0.05, 0.2)])
def test_the_wheels_turn_as_told_and_the_encoders_agree(track, speeds):
    track = track()
    assert track.speeds(Command(*speeds, 0)) == pytest.approx(speeds, rel=0.05)
    reading, body = track.robot.read(), track.body
    assert (reading.left, reading.right) == pytest.approx((body.left.travel, body.right.travel), abs=0.005)


def test_a_command_is_cut_to_the_limits_and_keeps_its_shape(track):
    track = track()
    assert track.robot.send(Command(1, 0.5, 9)) == Command(0.25, 0.125, math.pi / 2)
    assert track.speeds(Command(1, 0.5, 0)) == pytest.approx((0.25, 0.125), rel=0.05)


def test_a_command_that_is_not_finite_is_refused(track):
    track = track()
    with pytest.raises(ValueError, match="finite"):
        track.robot.send(Command(math.nan, 0.1, 0))
    track.run(0.1)
    assert track.body.right.travel == pytest.approx(0, abs=SETTLING)


def test_the_neck_turns_left_at_its_own_speed_and_the_eye_with_it(track):
    track, left = track(), Command(0, 0, math.pi / 2)
    assert "agent" not in track.eye.look().objects
    assert track.run(0.2, left).neck == pytest.approx(math.radians(48), abs=0.1)
    assert track.run(0.4, left).neck == pytest.approx(math.pi / 2, abs=0.01)
    seen = track.eye.look().objects["agent"]
    assert (seen.x, seen.distance) == pytest.approx((0.5, 0.4), abs=0.02)


def test_stop_halts_the_wheels_holds_the_neck_and_lets_it_drive_again(track):
    track, command = track(), Command(0.15, 0.15, 1.5)
    track.run(0.2, command)
    track.robot.stop()
    track.run(TICK)
    assert track.body.left.duty == track.body.right.duty == 0
    assert track.run(0.5).neck == pytest.approx(math.radians(48), abs=0.1)
    assert track.speeds(command) == pytest.approx((0.15, 0.15), rel=0.05)


def test_recovering_starts_no_motor_and_loses_no_travel(track):
    track, command = track(), Command(0.15, 0.15, 0)
    track.run(0.3, command)
    track.robot.stop()
    before = track.run(0.6)
    track.robot.recover()
    assert track.run(0.2).left == pytest.approx(before.left, abs=0.001)
    assert track.speeds(command) == pytest.approx((0.15, 0.15), rel=0.05)


def test_ir_gives_the_free_space_in_the_profiles_order(track):
    # The wall is 0.15 m from the centre, and the front beams' nearest rays are 5 degrees off square.
    assert track(x=0.45).run(0.2).ir[:2] == pytest.approx([0.1] * 2, abs=0.012)
    assert track(x=0.45).run(0.2).ir[2:] == (0.3, 0.3)


@pytest.mark.parametrize(
    "wiring",
    [
        {"wheels__left__motor_reversed": True},
        {"wheels__right__encoder_reversed": True},
        {"wheels__right__motor_reversed": True, "wheels__right__encoder_reversed": True},
        {"wheels__encoders": False, "wheels__left__gain": 1.4, "wheels__left__motor_reversed": True},
    ],
)
def test_it_drives_straight_however_it_is_wired(track, wiring):
    track = track(**wiring)
    reading = track.run(1, Command(0.15, 0.15, 0))
    assert (track.body.pose.x, track.body.pose.y) == pytest.approx((-0.06, 0), abs=0.012)
    assert (reading.left, reading.right) == pytest.approx((0.14, 0.14), abs=0.012)
