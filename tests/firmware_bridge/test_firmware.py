"""What the firmware does, measured at its pins: of the portable C, and of the shipped image."""

import math
import os
import random
from dataclasses import replace

import pytest

from firmware_bridge import messages
from firmware_bridge.emulators import avr
from firmware_bridge.emulators.virtual_board import VirtualBoard
from firmware_bridge.frames import frame
from firmware_bridge.messages import Blocked, Fault, State, Telemetry, Verdict
from firmware_bridge.session import Session
from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.control.serial_robot import board_config
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.units import Units
from tlrl_embedded.model.values import Command, Reading

CONFIG = board_config(Profile())
TICK_MS = 33
STILL = (0, 0)
NEAR = 400


class Rig:
    """A host that writes frames itself, and two motors. `encoders` multiplies what each one counts."""

    def __init__(self, pins, top_speed=2450, dead_band=0.12, lag=0.06, encoders=(1, 1)):
        self.pins, self.encoders = pins, encoders
        self.top_speed, self.dead_band, self.lag = top_speed, dead_band, lag
        self.speeds, self.ticks, self.analog = [0.0, 0.0], [0.0, 0.0], []
        self.full_power = (False, False)
        self.ms = 0
        self.session = Session()
        self.replies = []

    def send(self, message, *fields):
        data = frame(message(self.ms, *fields))
        self.pins.write(data)
        return data

    def configure(self, **changes):
        self.send(messages.configure, replace(CONFIG, **changes))
        self.wait(10)
        return self

    def start(self, **changes):
        self.configure(**changes).send(messages.arm)
        return self

    def wait(self, ms):
        """Returns the largest duty that either motor had."""
        most = 0
        for _ in range(ms):
            counts = (math.floor(ticks * sign) for ticks, sign in zip(self.ticks, self.encoders, strict=True))
            self.pins.set_inputs(*counts, self.analog, 0)
            self.pins.advance(1000)
            self.ms += 1
            for side, duty in enumerate(self.pins.duty):
                most = max(most, abs(duty))
                share = max(0, abs(duty) - self.dead_band) / (1 - self.dead_band)
                if duty and self.full_power[side]:
                    share = 1
                steady = math.copysign(self.top_speed * share, duty)
                change = (steady - self.speeds[side]) * -math.expm1(-0.001 / self.lag)
                self.ticks[side] += steady * 0.001 - change * self.lag
                self.speeds[side] += change
        self.replies += self.session.receive(self.pins.read())
        return most

    def drive(self, left, right, ticks=1, neck_us=1500):
        """Returns the left wheel's speed at the end of each tick."""
        seen = []
        for _ in range(ticks):
            self.send(messages.drive, left, right, neck_us)
            self.wait(TICK_MS)
            seen.append(self.speeds[0])
        return seen

    def moves_if_asked(self):
        self.start().send(messages.drive, 700, 700, 1500)
        return self.wait(30) > 0

    def hold_stop(self, pressed, ms):
        self.pins.set_stop_pin(pressed)
        return self.wait(ms)

    def newest(self, kind=Telemetry):
        return [reply for reply in self.replies if isinstance(reply, kind)][-1]


@pytest.fixture(params=["virtual", "avr"])
def pins(request):
    if request.param == "virtual":
        return VirtualBoard()
    if not avr.available() and os.environ.get("CI") != "true":
        pytest.skip("needs the AVR toolchain and simavr")
    return avr.AvrBoard()


@pytest.fixture
def rig(pins):
    return Rig(pins)


def test_nothing_moves_before_the_board_is_configured_and_armed(rig):
    rig.send(messages.arm)
    rig.send(messages.drive, 700, 700, 2400)
    assert (rig.wait(50), rig.newest().state, rig.pins.servo_us) == (0, State.UNCONFIGURED, 0)
    rig.configure().send(messages.drive, 700, 700, 2400)
    assert (rig.wait(50), rig.newest().state, rig.pins.servo_us) == (0, State.DISARMED, 1500)
    rig.send(messages.arm)
    assert (rig.wait(50), rig.newest().state, rig.pins.servo_us) == (0, State.ARMED, 1500)


@pytest.mark.parametrize(("timeout_ms", "waits_ms"), [(50, 50), (200, 200), (250, 240)])
@pytest.mark.parametrize("chatter", ["silence", "hello", "arm", "junk", "repeats"])
def test_the_motors_stop_at_the_timeout_unless_new_commands_come(rig, timeout_ms, waits_ms, chatter):
    last = rig.start(timeout_ms=timeout_ms).send(messages.drive, 700, 700, 1500)
    for _ in range(waits_ms // 5):
        running = min(rig.pins.duty) > 0
        arm, hello = frame(messages.arm(rig.ms)), frame(messages.hello())
        rig.pins.write(
            {"silence": b"", "hello": hello, "arm": arm, "junk": b"junk", "repeats": last}[chatter]
        )
        rig.wait(5)
    assert running
    rig.wait(6)
    assert rig.wait(100) == 0


def test_a_flood_of_bytes_does_not_put_off_the_timeout(rig):
    rig.start().drive(700, 700)
    rig.pins.write(frame(messages.hello()) * 450)
    rig.wait(205 - TICK_MS)
    assert rig.wait(100) == 0


def test_a_timeout_latches_until_the_board_is_configured_again(rig):
    rig.start().drive(700, 700, neck_us=2400)
    rig.wait(230)
    held = rig.pins.servo_us
    rig.send(messages.disarm)
    rig.send(messages.arm)
    rig.send(messages.drive, 700, 700, 1500)
    assert (rig.wait(50), rig.pins.servo_us) == (0, held)
    assert (rig.newest().state, rig.newest().fault) == (State.FAULTED, Fault.COMMAND_TIMEOUT)
    assert rig.moves_if_asked()


@pytest.mark.parametrize("ending", ["disarm", "zero", "timeout"])
@pytest.mark.parametrize("pause_ms", [0, 1, 30])
def test_replaying_every_frame_does_not_restart_the_motors(rig, ending, pause_ms):
    sent = [rig.send(messages.configure, CONFIG), rig.send(messages.arm)]
    sent.append(rig.send(messages.drive, 700, 700, 1500))
    rig.wait(pause_ms)
    if ending == "timeout":
        rig.wait(200)
    else:
        rig.send(*{"disarm": [messages.disarm], "zero": [messages.drive, 0, 0, 1500]}[ending])
    rig.wait(15)
    rig.pins.write(b"".join(sent))
    assert rig.wait(100) == 0


def test_a_drive_that_was_held_up_gains_no_time(rig):
    rig.start().drive(700, 700)
    late = frame(messages.drive(rig.ms, 700, 700, 1500))
    rig.wait(150)
    rig.pins.write(late)
    rig.wait(45)
    assert min(rig.pins.duty) > 0
    rig.wait(20)
    assert rig.pins.duty == STILL


def test_an_arm_that_was_held_up_starts_nothing(rig):
    rig.configure()
    late = frame(messages.arm(rig.ms)) + frame(messages.drive(rig.ms, 700, 700, 1500))
    rig.wait(250)
    rig.pins.write(late)
    assert (rig.wait(50), rig.newest().state) == (0, State.DISARMED)


@pytest.mark.parametrize("rate", [0.98, 1.02])
def test_a_hosts_clock_may_drift_and_wrap(rate):
    pins, origin = VirtualBoard(), 2**32 - 5000
    pins.write(frame(messages.configure(origin, CONFIG)) + frame(messages.arm(origin)))
    for ms in range(0, 600_000, 100):
        pins.write(frame(messages.drive((origin + round(ms * rate)) % 2**32, 700, 700, 1500)))
        pins.advance(100_000)
    assert min(pins.duty) > 0


def test_a_new_host_may_have_an_earlier_clock(rig):
    rig.ms = 10**6
    rig.start().drive(700, 700)
    rig.ms = 0
    rig.pins.write(frame(messages.hello()))
    rig.configure()
    assert rig.pins.duty == STILL
    assert rig.moves_if_asked()


def test_a_reboot_stops_the_motors_and_starts_a_new_session(rig):
    rig.start().drive(700, 700, 3)
    session = rig.newest().session
    rig.pins.reboot()
    assert rig.pins.duty == STILL
    rig.wait(5)
    rig.send(messages.arm)
    rig.send(messages.drive, 700, 700, 1500)
    assert (rig.wait(50), rig.newest().state, rig.pins.servo_us) == (0, State.UNCONFIGURED, 0)
    assert rig.newest().session != session


def test_the_stop_pin_cuts_the_motors_within_3_ms_whatever_the_host_says(rig):
    rig.start().drive(1700, -1700, 3)
    assert rig.pins.duty[0] > 0.5
    rig.hold_stop(True, 3)
    assert rig.pins.duty == STILL
    assert not rig.moves_if_asked()
    assert (rig.newest().state, rig.newest().fault) == (State.FAULTED, Fault.STOP_PIN)


def test_neither_release_nor_reset_nor_a_bouncing_contact_clears_the_stop(rig):
    rig.start().hold_stop(True, 1200)
    for pressed in [False, True] * 5:
        rig.hold_stop(pressed, 20)
    rig.hold_stop(False, 300)
    assert not rig.moves_if_asked()
    rig.hold_stop(True, 500)
    rig.hold_stop(False, 300)
    rig.pins.reboot()
    rig.wait(20)
    assert not rig.moves_if_asked()
    assert (rig.newest().fault, rig.pins.servo_us) == (Fault.STOP_PIN, 0)


def test_holding_the_button_down_again_lets_a_host_start_anew(rig):
    rig.start().drive(700, 700)
    rig.hold_stop(True, 10)
    rig.hold_stop(False, 150)
    rig.hold_stop(True, 1050)
    assert not rig.moves_if_asked()
    rig.hold_stop(False, 150)
    rig.send(messages.arm)
    rig.send(messages.drive, 700, 700, 1500)
    assert rig.wait(50) == 0
    assert rig.moves_if_asked()


@pytest.mark.parametrize("stop", [[messages.disarm], [messages.drive, 0, 0, 1500]], ids=["disarm", "zero"])
def test_a_stop_is_not_ramped_and_a_pushed_wheel_does_not_fight_back(rig, stop):
    rig.start(ramp_ms=500).drive(700, 700, 6)
    rig.send(*stop)
    rig.wait(4)
    rig.speeds = [-2000, 2000]
    assert rig.wait(150) == 0


@pytest.mark.parametrize("target", [140, 700, -1600])
def test_a_step_follows_the_motors_own_lag_without_overshoot(rig, target):
    shares = [speed / target for speed in rig.start().drive(target, -target, 30)]
    for tick, share in enumerate(shares, 1):
        # The frames' time on the line and the wait for the next control step take up to 10 ms.
        slowest, quickest = (1 - math.exp(-(tick * TICK_MS - late) / 60) for late in (10, 0))
        assert slowest - 0.04 < share < quickest + 0.04
    assert max(shares) < 1.04
    assert rig.speeds[1] == pytest.approx(-rig.speeds[0], abs=15)


def test_acceleration_is_limited_and_braking_is_not(rig):
    speeds = rig.start(ramp_ms=1000).drive(1700, 1700, 30)
    assert speeds[:15] == pytest.approx([2450 * tick * TICK_MS / 1000 for tick in range(1, 16)], abs=40)
    assert speeds[-1] == pytest.approx(1700, rel=0.02)
    speeds = rig.drive(-1700, -1700, 12)
    assert speeds[1] < 1700 * math.exp(-2 * TICK_MS / 60)
    assert speeds[-1] - speeds[-4] == pytest.approx(-2450 * 3 * TICK_MS / 1000, rel=0.1)


@pytest.mark.parametrize(
    "motor", [{"top_speed": 1960}, {"top_speed": 2940}, {"dead_band": 0.2}, {"lag": 0.09}]
)
def test_feedback_makes_up_for_a_motor_unlike_its_description(pins, motor):
    seen = Rig(pins, **motor).start().drive(700, 700, 30)
    assert seen[18:] == pytest.approx([700] * 12, rel=0.015)
    assert max(seen) < 700 * 1.08


def test_the_loop_is_stable_on_a_motor_with_almost_no_lag(pins):
    seen = Rig(pins, lag=0.001).start(lag_ms=1).drive(700, 700, 30)
    assert seen[5:] == pytest.approx([700] * 25, rel=0.1)


def test_the_board_keeps_to_its_speed_limit(rig):
    assert rig.start().drive(32767, 32767, 30)[-1] == pytest.approx(1750, rel=0.01)


@pytest.mark.parametrize(("target", "fastest"), [(700, 700 + 2450 / 8), (1750, 1750)])
def test_a_stalled_wheel_or_a_dead_encoder_gets_a_nudge_within_the_limit_and_no_fault(pins, target, fastest):
    rig = Rig(pins, encoders=(0, 0)).start()
    speeds = rig.drive(target, target, 30)
    assert speeds[-1] == pytest.approx(fastest, rel=0.01)
    assert max(speeds) < 1750 * 1.05
    assert rig.newest().state is State.ARMED


@pytest.mark.parametrize("target", [300, -1750])
@pytest.mark.parametrize(
    ("encoders", "fault"), [((-1, 1), Fault.LEFT_ENCODER), ((1, -1), Fault.RIGHT_ENCODER)]
)
def test_an_encoder_wired_backwards_is_a_fault_within_10_cm(pins, encoders, fault, target):
    rig = Rig(pins, encoders=encoders).start()
    rig.drive(target, target, 35)
    assert (rig.newest().fault, rig.newest().overspeed, rig.pins.duty) == (fault, False, STILL)
    assert max(map(abs, rig.ticks)) < 0.1 * 7000


def test_reversing_a_sluggish_motor_at_full_speed_is_no_fault(pins):
    rig = Rig(pins, lag=0.18).start()
    for target in [1750, -1750, 1750, -200]:
        rig.drive(target, target, 15)
    assert rig.newest().state is State.ARMED


ROBOTS = {
    "default": {},
    "cheap": {"lag_ms": 300, "dead_band": 3000},
    "coarse": {"top_speed": 70, "max_speed": 50},
}


def described_rig(pins, robot):
    config = replace(CONFIG, **ROBOTS[robot])
    rig = Rig(pins, config.top_speed, config.dead_band / 10_000, config.lag_ms / 1000)
    return rig.start(**ROBOTS[robot])


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize(("share", "side"), [(0.43, 0), (-0.71, 1)], ids=["cruising", "flat out"])
def test_a_bridge_for_which_any_duty_is_full_power_is_stopped_within_2_s(pins, robot, share, side):
    rig = described_rig(pins, robot)
    rig.full_power = (side == 0, side == 1)
    target = round(share * rig.top_speed)
    rig.drive(target, target, 2000 // TICK_MS)
    assert (rig.newest().fault, rig.newest().overspeed) == (Fault.LEFT_ENCODER + side, True)
    rig.send(messages.arm)
    rig.send(messages.drive, target, target, 1500)
    assert rig.wait(50) == 0
    rig.full_power = (False, False)
    assert rig.moves_if_asked()
    assert not rig.newest().overspeed


@pytest.mark.parametrize("then", [-1050, 0], ids=["turning about", "pausing"])
def test_short_moves_do_not_hide_overspeed(then):
    rig = Rig(VirtualBoard()).start()
    rig.full_power = (True, True)
    for target in [1050, then] * 2:
        rig.drive(target, target, 15)
    assert rig.newest().overspeed


@pytest.mark.parametrize(
    ("robot", "truth"),
    [
        *[(robot, {}) for robot in ROBOTS],
        ("default", {"top_speed": 2 * 2450}),
        ("default", {"lag": 0.3, "dead_band": 0.3}),
        ("default", {"lag": 0.3, "top_speed": 3200}),
        ("cheap", {"lag": 0.06, "dead_band": 0.05}),
    ],
)
def test_a_sound_bridge_raises_no_overspeed_though_the_motors_are_unlike_their_description(robot, truth):
    rig, rng = described_rig(VirtualBoard(), robot), random.Random(0)
    speeds = [round(share * rig.top_speed) for share in (0, 0.1, 0.43, 0.71, 0.71, -0.43)]
    vars(rig).update(truth)
    for _ in range(40):
        rig.drive(rng.choice(speeds), rng.choice(speeds), rng.choice([3, 15, 30]))
    assert not rig.newest().overspeed


def test_reversed_wiring_is_made_good_by_the_settings(pins):
    rig = Rig(pins, encoders=(-1, -1)).start(left_motor_reversed=True, right_encoder_reversed=True)
    rig.drive(700, 700, 15)
    assert rig.speeds == pytest.approx([-700, 700], rel=0.02)
    assert (rig.newest().left, rig.newest().right) == pytest.approx((-rig.ticks[0], rig.ticks[1]), abs=12)


def test_open_loop_reckons_the_travel_and_applies_each_gain(pins):
    rig = Rig(pins, encoders=(0, 0)).start(open_loop=True, right_gain=1250)
    rig.drive(-1000, 1000, 30)
    assert rig.speeds == pytest.approx([-1000, 1250], rel=0.01)
    rig.send(messages.disarm)
    rig.wait(500)
    travel = [messages.difference(count, 0) for count in (rig.newest().left, rig.newest().right)]
    assert travel == pytest.approx([rig.ticks[0], rig.ticks[1] / 1.25], rel=0.01)


def test_an_obstacle_bars_the_way_within_20_ms_and_never_latches(rig):
    rig.start().drive(700, 700, 5)
    rig.analog = [0, NEAR]
    rig.wait(20)
    assert rig.wait(20) == 0
    assert (rig.newest().blocked, rig.newest().state) == (Blocked.AHEAD, State.ARMED)
    assert rig.drive(-700, -700, 10)[-1] == pytest.approx(-700, rel=0.02)
    rig.analog = []
    assert rig.drive(700, 700, 15)[-1] == pytest.approx(700, rel=0.02)
    assert rig.newest().blocked == Blocked.NONE


def test_the_reflex_agrees_with_the_hosts():
    ir = {"angles_deg": [20, 90, -20, 160, -91], "gains": [20, 20, 22, 21, 20]}
    profile = Profile.parse({"ir": ir, "safety": {"max_speed": 0.15}}, "test")
    reflex, units, rng = Reflex(profile), [Units(profile, sensor) for sensor in range(5)], random.Random(0)
    config = replace(board_config(profile), dead_band=0, top_speed=10_000, ramp_ms=0, open_loop=True)
    for _ in range(500):
        counts = [rng.choice([0, 100, 100, 307, 307, 308, 1023]) for _ in range(5)]
        left, right = (rng.randrange(-1000, 1001, 250) for _ in range(2))
        reading = Reading(0, 0, 0, 0, tuple(map(Units.ir_distance, units, counts)), (), 0)
        expected = reflex.apply(Command(left, right, 0), reading)
        pins = VirtualBoard()
        pins.set_inputs(0, 0, counts, 0)
        bodies = messages.configure(0, config), messages.arm(0), messages.drive(0, left, right, 1500)
        pins.write(b"".join(map(frame, bodies)))
        pins.advance(5000)
        assert pins.duty == (expected.left / 10_000, expected.right / 10_000)


def test_the_neck_slews_keeps_to_its_range_and_holds_when_disarmed(rig):
    rig.start(neck_range_us=400).drive(0, 0, 3, neck_us=2400)
    rig.send(messages.disarm)
    rig.wait(60)
    assert rig.pins.servo_us == rig.newest().neck_us == pytest.approx(1500 + 2.4 * 3 * TICK_MS, abs=15)
    rig.send(messages.arm)
    rig.drive(0, 0, 5, neck_us=2400)
    assert rig.pins.servo_us == 1900


@pytest.mark.parametrize(
    ("change", "place"),
    [({"timeout_ms": 251}, 8), ({"right_gain": 2001}, 11), ({"open_loop": 2}, 16), ({"ir_behind": 128}, 19)],
)
def test_a_setting_out_of_range_is_refused_and_changes_nothing(rig, change, place):
    rig.configure(**change).wait(20)
    assert (rig.newest(Verdict).refused, rig.newest().state) == (place, State.UNCONFIGURED)


@pytest.mark.parametrize(
    "call",
    [
        lambda pins: VirtualBoard(channels=8),
        lambda pins: pins.set_inputs(0, 0, [1] * 8, 0),
        lambda pins: pins.set_inputs(0, 0, [-1], 0),
        lambda pins: pins.advance(-1),
    ],
)
def test_impossible_pins_are_refused(pins, call):
    with pytest.raises(ValueError, match=r"not|cannot"):
        call(pins)
