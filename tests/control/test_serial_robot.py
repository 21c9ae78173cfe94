import math
import pickle
import re

import pytest

from firmware_bridge.emulators.virtual_board import VirtualBoard
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command

TICK = 1 / 30
FORWARD = Command(0.1, 0.1, 0.0)


class Rig:
    """The real firmware as a transport and a clock, on ideal wheels of the default profile."""

    def __init__(self, channels=7):
        self.pins = VirtualBoard(channels=channels)
        self.time = 1000.0
        self.ticks = [0.0, 0.0]
        self.analog = [0] * channels
        self.silent = False

    def read(self):
        data = self.pins.read()
        return b"" if self.silent else data

    def write(self, data):
        self.pins.write(data)

    def close(self):
        self.pins.close()

    def now(self):
        return self.time

    def wait_until(self, deadline):
        while self.time < deadline - 1e-9:
            self.pins.set_inputs(*map(math.floor, self.ticks), self.analog, 500)
            self.pins.advance(5000)
            self.time += 0.005
            for side, duty in enumerate(self.pins.duty):
                self.ticks[side] += math.copysign(max(0, abs(duty) - 0.12) / 0.88, duty) * 2450 * 0.005

    def wait(self, seconds):
        self.wait_until(self.time + seconds)

    def run(self, robot, command, seconds):
        for _ in range(round(seconds / 0.025)):
            robot.send(command)
            self.wait(0.025)
        return robot.read()


@pytest.fixture
def rig():
    return Rig()


@pytest.fixture
def robot(rig):
    with SerialRobot(lambda: rig, Profile(), rig) as robot:
        yield robot


def test_a_reading_is_fresh_and_in_si_units(rig, robot):
    rig.analog = [160, 400, 0, 1023]
    rig.wait(0.01)
    reading = robot.read()
    assert 0 <= rig.now() - reading.time < 0.012
    assert (reading.left, reading.right, reading.neck, reading.beacon) == (0, 0, 0, ())
    assert reading.ir == pytest.approx((20 / 160 - 0.025, 20 / 400 - 0.025, 0.3, 0))
    assert reading.battery == pytest.approx(500 * 15 / 1023)
    assert rig.pins.duty == (0, 0)


def test_wheels_and_neck_follow_a_command(rig, robot):
    command = Command(0.1, -0.2, math.radians(30))
    before = rig.run(robot, command, 1)
    after = rig.run(robot, command, 1)
    assert (after.left - before.left, after.right - before.right) == pytest.approx((0.1, -0.2), abs=0.001)
    assert rig.pins.servo_us == 1800
    assert after.neck == pytest.approx(math.radians(30))


def test_a_reversed_servo_turns_the_same_way(rig):
    profile = Profile(neck={"us_per_deg": -8, "centre_us": 1400})
    with SerialRobot(lambda: rig, profile, rig) as robot:
        assert rig.run(robot, Command(0, 0, math.pi / 2), 0.5).neck == pytest.approx(math.pi / 2)
        assert rig.pins.servo_us == 1400 - 8 * 90


def test_send_applies_and_returns_the_limited_command(rig, robot):
    wild = Command(10.0, 5.0, -9.0)
    applied = robot.send(wild)
    assert (applied.left, applied.right, applied.neck) == pytest.approx((0.25, 0.125, -math.pi / 2))
    before, after = rig.run(robot, wild, 1), rig.run(robot, wild, 1)
    assert (after.left - before.left, after.right - before.right) == pytest.approx((0.25, 0.125), abs=0.001)


def test_travel_is_continuous_across_the_counters_wrap(rig):
    rig.ticks = [2**32 - 70, 70]
    with SerialRobot(lambda: rig, Profile(), rig) as robot:
        rig.ticks = [2**32 + 630, -1330]
        rig.wait(TICK)
        reading = robot.read()
    assert (reading.left, reading.right) == pytest.approx((0.1, -0.2))


def test_a_reading_stays_old_while_no_telemetry_arrives(rig, robot):
    last = rig.run(robot, FORWARD, 0.1)
    rig.silent = True
    assert rig.run(robot, FORWARD, 1) == last


def test_after_a_long_pause_the_backlog_is_old_and_the_robot_drives_again(rig, robot):
    rig.run(robot, FORWARD, 0.1)
    robot.stop()
    assert rig.pins.duty == (0, 0)
    paused_at = rig.now()
    rig.wait(120)
    assert robot.read().time < paused_at + 1
    rig.wait(TICK)
    assert rig.now() - robot.read().time < 0.012
    rig.run(robot, FORWARD, 0.1)
    assert min(rig.pins.duty) > 0.12


def reboot(rig):
    rig.pins = VirtualBoard(session=2)
    rig.wait(TICK)


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [(lambda rig: rig.wait(0.3), "command timeout"), (reboot, "rebooted"), (Rig.close, "lost")],
)
def test_a_fault_is_named_and_never_driven_through(rig, robot, mishap, cause):
    rig.run(robot, FORWARD, 0.1)
    mishap(rig)
    for _ in range(10):
        robot.stop()
        with pytest.raises(RobotError, match=cause):
            robot.send(FORWARD)
        with pytest.raises(RobotError, match=cause):
            robot.read()
        rig.wait(TICK)
    assert rig.pins.duty == (0, 0)


def test_leaving_by_an_exception_stops_and_closes(rig):
    def interrupted():
        with SerialRobot(lambda: rig, Profile(), rig) as robot:
            rig.run(robot, FORWARD, 0.1)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert rig.pins.duty == (0, 0)
    with pytest.raises(OSError, match="closed"):
        rig.read()


@pytest.mark.parametrize(
    ("channels", "silent", "settings", "error", "message"),
    [
        (2, False, {}, ValueError, "4 sensors, but the board reads 2"),
        (7, False, {"wheels": {"lag": 9}}, ValueError, "lag_ms = 9000"),
        (7, True, {}, RobotError, "did not answer"),
    ],
)
def test_failing_to_enter_names_the_cause_and_closes(channels, silent, settings, error, message):
    rig = Rig(channels)
    rig.silent = silent
    with pytest.raises(error, match=message), SerialRobot(lambda: rig, Profile(**settings), rig):
        pass
    with pytest.raises(OSError, match="closed"):
        rig.read()


@pytest.mark.parametrize("mishap", [lambda rig: rig.wait(0.3), reboot])
def test_recovering_keeps_the_travel_and_lets_the_robot_drive_again(rig, robot, mishap):
    before = rig.run(robot, FORWARD, 1)
    mishap(rig)
    with pytest.raises(RobotError) as caught:
        robot.read()
    assert pickle.loads(pickle.dumps(caught.value)).recoverable
    robot.recover()
    assert rig.pins.duty == (0, 0)
    assert robot.read().left == pytest.approx(before.left, abs=0.025)
    assert rig.run(robot, FORWARD, 1).left == pytest.approx(0.2, abs=0.03)
    assert robot.statistics()["reconnects"] == 1
    assert re.fullmatch(r"\d+\.\d+\.\d+", robot.firmware)


def test_the_stop_pin_is_not_recoverable(rig, robot):
    rig.pins.set_stop_pin(True)
    rig.wait(TICK)
    for attempt in (robot.read, robot.recover):
        with pytest.raises(RobotError, match="stop pin") as caught:
            attempt()
        assert not caught.value.recoverable


def test_a_fault_that_catching_up_meets_is_raised_by_the_next_read(rig):
    with SerialRobot(lambda: rig, Profile(), rig) as robot:
        rig.run(robot, FORWARD, 0.1)
        rig.pins.reboot()
        rig.wait(0.05)
        robot.catch_up()
        with pytest.raises(RobotError, match="reboot"):
            robot.read()
