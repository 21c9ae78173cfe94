"""The ROSArduinoBridge driver against the model of that firmware, on a simulated robot."""

import math
import random
import threading
from collections import deque

import pytest

from firmware_bridge import SerialTransport
from firmware_bridge.emulators.ros_arduino import RosArduino
from firmware_bridge.emulators.server import Server
from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.control.real_time import RealClock
from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.control.ros_robot import RosRobot
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.wiring import Wiring
from tlrl_embedded.sim.eye import GeometricEye

FIXED_NECK = {
    "board__protocol": "ros_arduino_bridge",
    "neck__range_deg": 0,
    "ros__ir_pins": [0, 1, 2, 3],
    "ros__battery_pin": 7,
}
AHEAD = Command(0.1, 0.1, 0)


class Cable:
    """A Transport that can delay replies, damage bytes, fall silent or be pulled."""

    def __init__(self, board, clock):
        self.board, self.clock = board, clock
        self.delay = self.noise = self.deaf_until = self.unplugged_until = self.closings = 0
        self.random = random.Random(0)
        self.replies = deque()

    def damaged(self, data):
        if self.clock.now() < self.unplugged_until:
            raise OSError("unplugged")
        draw = self.random.random
        kept = [byte for byte in data if draw() >= self.noise and self.clock.now() >= self.deaf_until]
        return bytes(byte ^ (draw() < self.noise) << int(8 * draw()) for byte in kept)

    def write(self, data):
        self.board.write(self.damaged(data))
        self.collect()

    def collect(self):
        self.replies.append((self.clock.now() + self.delay, self.board.read()))

    def read(self):
        self.collect()
        data = b""
        while self.replies and self.replies[0][0] <= self.clock.now():
            data += self.replies.popleft()[1]
        return self.damaged(data)

    def close(self):
        self.closings += 1


class Rig:
    def __init__(self, scene, servos):
        self.scene, self.body, self.board = scene, scene.world.robot, RosArduino(servos)
        self.clock = Wiring(self.board, scene)
        self.cable = Cable(self.board, self.clock)
        self.robot = RosRobot(lambda: self.cable, scene.profile, self.clock)
        self.wait(0.01)

    def wait(self, seconds):
        self.clock.wait_until(self.clock.now() + seconds)

    def drive(self, command, seconds):
        readings = []
        for _ in range(round(30 * seconds)):
            self.robot.send(command)
            self.wait(1 / 30)
            readings.append(self.robot.read())
        return readings

    def reboot(self, seconds):
        self.board.reboot()
        self.cable.deaf_until = self.clock.now() + seconds


@pytest.fixture
def make_rig(make_scene):
    def make(servos="none", at=(-0.4, 0, 0), **changes):
        return Rig(make_scene(robot=at, **FIXED_NECK | changes), servos)

    return make


@pytest.fixture
def rig(make_rig):
    rig = make_rig()
    with rig.robot:
        yield rig


def test_it_drives_at_the_speed_asked_and_reads_in_si_units(rig):
    readings = rig.drive(AHEAD, 3)
    before, after = readings[-31], readings[-1]
    assert after.left - before.left == pytest.approx(0.1, abs=0.01)
    assert after.right == pytest.approx(rig.body.pose.x + 0.4, abs=0.02)
    assert (after.neck, after.battery) == (0, pytest.approx(7.4, abs=0.02))
    assert rig.clock.now() - after.time == pytest.approx(1 / 30, abs=1e-3)


def test_a_dead_host_leaves_it_driving_for_a_third_of_a_metre_at_most(rig):
    rig.drive(Command(9, 4.5, 0), 0.4)
    applied = rig.robot.send(Command(9, 4.5, 0))
    # 0.15 m/s is 34.65 ticks in 33 ms.
    assert (applied.left, applied.right) == pytest.approx((34 / 231, 17 / 231))
    rig.drive(Command(9, 9, 0), 2)
    start = rig.body.pose.x
    rig.wait(3)
    assert 0.25 < rig.body.pose.x - start < 0.33
    assert rig.board.duty == (0, 0)


def test_the_reflex_stops_it_short_of_a_wall(make_rig):
    rig = make_rig(at=(0.3, 0, 0))
    eye = GeometricEye(rig.scene.world, rig.body)
    with rig.robot, ControlLoop(rig.scene.profile, rig.robot, eye, rig.clock) as loop:
        loop.perform(lambda _: Command(0.15, 0.15, 0), action=0, ticks=80)
    assert 0.48 < rig.body.pose.x < 0.54


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("inner", [0.15, 0.14, 0.12])
def test_the_reflex_holds_whichever_way_it_steers(make_rig, way, inner):
    rig = make_rig(at=(0.38 * way, 0, 0.2 * (inner < 0.13) * way))
    reflex, nearest = Reflex(rig.scene.profile), 1
    with rig.robot:
        for _ in range(90):
            rig.robot.send(reflex.apply(Command(0.15 * way, inner * way, 0), rig.robot.read()))
            rig.wait(1 / 30)
            nearest = min(nearest, 0.55 - abs(rig.body.pose.x))
    assert 0.015 < nearest < 0.06


def test_dithering_does_not_hold_up_a_turn(rig):
    for tick in range(45):
        forward = 0.01 * (-1) ** tick
        rig.drive(Command(forward - 0.1, forward + 0.1, 0), 1 / 30)
    assert rig.body.right.speed == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("seconds_before", [0, 1.5])
@pytest.mark.parametrize("fault", ["lost", "one channel", "reversed"])
def test_a_bad_encoder_never_brings_full_power(rig, fault, seconds_before):
    rig.drive(Command(0.15, 0.15, 0), seconds_before)
    wired, last, fastest = rig.board.set_inputs, round(7000 * rig.body.left.travel), 0

    def count(ticks):
        return {"lost": last, "one channel": last + ticks % 2, "reversed": 2 * last - ticks}[fault]

    rig.board.set_inputs = lambda left, *others: wired(count(left), *others)
    for _ in range(60):
        rig.drive(Command(0.15, 0.15, 0), 1 / 30)
        fastest = max(fastest, rig.body.left.speed)
    # Full power gives 0.35 m/s.
    assert 0.05 < fastest < 0.25


def test_a_garbled_speed_is_cut_short(rig):
    rig.drive(AHEAD, 1)
    rig.board.write(b"m 2323\r")
    rig.wait(1 / 30)
    assert rig.board.duty[0] == 1
    rig.drive(AHEAD, 4 / 30)
    assert rig.board.duty[0] < 0.3


def test_a_speed_that_the_firmware_would_ignore_is_not_called_applied(rig):
    # 2 ticks in 33 ms.
    rig.drive(Command(2 / 231, 0.1, 0), 1)
    applied = rig.robot.send(Command(2 / 231, 0.1, 0))
    assert (applied.left, applied.right) == (0, pytest.approx(23 / 231))


def test_a_speed_is_not_called_applied_before_the_wheel_has_power_to_turn(rig):
    # 5 ticks a frame add 2 to the PWM in each, and the dead band ends at 31.
    slow = Command(5 / 231, 5 / 231, 0)
    rig.drive(slow, 0.4)
    assert (rig.robot.send(slow).left, rig.body.left.travel) == (0, 0)
    rig.drive(slow, 1)
    assert rig.robot.send(slow).left == pytest.approx(5 / 231, abs=2 / 231)


def test_a_command_that_is_withheld_is_not_called_applied(rig):
    rig.drive(AHEAD, 1)
    rig.cable.deaf_until = rig.clock.now() + 0.1
    rig.drive(AHEAD, 0.1)
    assert rig.robot.send(Command(0.05, 0.05, 0)).left == pytest.approx(23 / 231)


@pytest.mark.parametrize("servos", ["listed", "attached"])
def test_the_neck_reading_follows_the_real_neck(make_rig, servos):
    rig = make_rig(servos, neck__range_deg=80, ros__servo=1)
    with rig.robot:
        for _ in range(15):
            (reading,) = rig.drive(Command(0, 0, 1.0), 1 / 30)
            assert reading.neck == pytest.approx(rig.body.pose.neck, abs=0.2)
    assert (reading.neck, rig.body.pose.neck) == pytest.approx((1, 1), abs=0.02)


def test_a_servo_that_the_firmware_lacks_is_refused(make_rig):
    rig = make_rig(ros__servo=0)
    with pytest.raises(ValueError, match="built without servos"):
        rig.robot.__enter__()
    assert rig.cable.closings == 1


def test_without_ir_sensors_it_warns_and_sees_nothing(make_rig):
    with pytest.warns(UserWarning, match="will not stop at an obstacle"):
        rig = make_rig(at=(0.53, 0, 0), ros__ir_pins=[], ros__battery_pin=None)
    with rig.robot:
        reading = rig.robot.read()
    assert reading.ir == (0.3,) * 4
    assert math.isnan(reading.battery)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ros__ir_pins": None}, "must list the analog pin"),
        ({"ros__ir_pins": [0, 1]}, "each of the 4 sensors"),
        ({"ros__battery_pin": 3}, "same pin twice"),
        ({"neck__range_deg": 90}, "neck.range_deg = 0"),
        ({"neck__range_deg": 100, "ros__servo": 0}, "544-2400"),
        ({"wheels__ticks_per_metre": 100}, "0.495 encoder ticks a frame"),
        ({"wheels__ticks_per_metre": 500}, "follows 3 to"),
        ({"wheels__encoders": False}, "needs encoders"),
        ({"wheels__left__motor_reversed": True}, "cannot apply"),
    ],
)
def test_a_profile_that_the_firmware_cannot_honour_is_refused(make_rig, changes, message):
    with pytest.raises(ValueError, match=message):
        make_rig(**changes)


def test_it_connects_through_a_boot_and_gives_up_on_silence(make_rig):
    rig = make_rig()
    rig.reboot(2.2)
    with rig.robot:
        assert 2.2 < rig.robot.read().time < 2.6
    rig.reboot(60)
    with pytest.raises(RobotError, match="did not answer within 5 s"):
        rig.robot.__enter__()


def test_stop_cuts_through_a_half_received_command(rig):
    rig.drive(AHEAD, 1)
    rig.board.write(b"m 23 23")
    rig.robot.stop()
    assert rig.board.duty == (0, 0)


def test_a_lost_stop_is_repeated(rig):
    rig.drive(AHEAD, 1)
    rig.cable.deaf_until = rig.clock.now() + 0.01
    rig.robot.stop()
    rig.wait(1 / 30)
    assert rig.board.duty != (0, 0)
    rig.robot.read()
    assert rig.board.duty == (0, 0)


def test_an_interrupt_stops_the_motors(make_rig):
    rig = make_rig()
    with pytest.raises(KeyboardInterrupt), rig.robot:  # noqa: PT012
        rig.drive(AHEAD, 1)
        raise KeyboardInterrupt
    assert (rig.board.duty, rig.cable.closings) == ((0, 0), 1)


def test_a_host_that_froze_does_not_drive_on(rig):
    rig.drive(AHEAD, 1)
    rig.wait(0.3)
    with pytest.raises(RobotError, match="command timeout"):
        rig.robot.send(AHEAD)
    assert rig.board.duty == (0, 0)


@pytest.mark.parametrize("seconds", [0, 0.07, 0.15, 2])
def test_after_a_reboot_nothing_moves_until_it_is_recovered(rig, seconds):
    travelled = rig.drive(AHEAD, 2)[-1].left
    rig.reboot(seconds)
    with pytest.raises(RobotError, match="reboot") as caught:  # noqa: PT012
        for _ in range(10):
            rig.drive(AHEAD, 1 / 30)
            assert seconds == 0 or rig.board.duty == (0, 0)
    assert caught.value.recoverable
    with pytest.raises(RobotError, match="reboot"):
        rig.robot.send(AHEAD)
    rig.robot.recover()
    assert rig.board.duty == (0, 0)
    assert rig.robot.read().left == pytest.approx(travelled, abs=0.005)
    assert rig.drive(AHEAD, 1)[-1].left > travelled + 0.04


def test_a_reboot_during_a_long_rest_is_noticed(rig):
    rig.drive(AHEAD, 2)
    rig.robot.stop()
    rig.wait(2)
    rig.board.reboot()
    rig.robot.read()
    with pytest.raises(RobotError, match="rebooted"):
        rig.robot.read()


def test_driving_back_through_zero_is_no_reboot(rig):
    rig.drive(Command(-0.15, -0.15, 0), 1)
    assert rig.drive(Command(0.15, 0.15, 0), 3)[-1].left > 0.1


def test_it_recovers_from_an_unplug(rig):
    rig.drive(AHEAD, 1)
    rig.cable.unplugged_until = rig.clock.now() + 1
    with pytest.raises(RobotError, match="may run for 2 s more"):
        rig.robot.read()
    rig.robot.stop()
    rig.robot.recover()
    assert rig.board.duty == (0, 0)
    assert rig.robot.statistics()["reconnects"] == 1


def test_noise_costs_samples_but_gives_no_wrong_ones(make_rig):
    rig = make_rig(at=(0.48, 0.1, 0.3), ir__noise=0)
    with rig.robot:
        truth = rig.robot.read()
        rig.cable.noise = 0.0003
        for _ in range(2000):
            rig.wait(1 / 30)
            reading = rig.robot.read()
            assert reading.ir[:2] == pytest.approx(truth.ir[:2], abs=0.03)
            assert reading.battery == pytest.approx(7.4, abs=0.75)
            assert abs(reading.left) + abs(reading.right) < 0.01
    assert rig.robot.statistics()["surveys_lost"] > 50


def test_late_answers_never_pass_for_fresh_ones(rig):
    rig.drive(AHEAD, 1)
    rig.cable.delay, since = 0.09, rig.clock.now()
    with pytest.raises(RobotError, match="no sound answer"):  # noqa: PT012
        for _ in range(30):
            assert rig.drive(AHEAD, 1 / 30)[0].time <= since
    assert rig.board.duty == (0, 0)


def test_over_a_pty(make_scene):
    scene, board, done = (
        make_scene(**FIXED_NECK, safety__command_timeout=0.25),
        RosArduino(),
        threading.Event(),
    )
    clock = RealClock()
    with Server(board) as server:
        serving = threading.Thread(target=server.serve, args=(Wiring(board, scene).wait_until, done.is_set))
        serving.start()
        try:
            with RosRobot(lambda: SerialTransport(server.path, 57600), scene.profile, clock) as robot:
                for _ in range(30):
                    robot.send(AHEAD)
                    clock.wait_until(clock.now() + 1 / 30)
                travelled, duty = robot.read().left, board.duty
        finally:
            done.set()
            serving.join()
        server.exchange()
    assert travelled > 0.04
    assert min(duty) > 0
    assert board.duty == (0, 0)
