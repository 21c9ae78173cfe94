"""What the firmware does, measured at its pins."""

import math
from dataclasses import replace

import pytest

from firmware_bridge import Board, Fault, State, messages
from firmware_bridge.emulators.virtual_board import VirtualBoard
from firmware_bridge.frames import frame
from firmware_bridge.session import Session

TICK = 1 / 30
ARM, DISARM, HELLO = frame(messages.arm(0)), frame(messages.disarm(0)), frame(messages.hello())
DRIVE = frame(messages.drive(0, 700, 700, 2400))


def configured(config):
    pins = VirtualBoard()
    pins.write(frame(messages.configure(0, config)))
    return pins


def telemetry(pins):
    pins.read()
    pins.advance(10_000)
    return Session().receive(pins.read())[-1]


def speeds(bench, config, targets):
    """The left wheel's speed at the end of each tick, given a target a tick."""
    seen = []
    with Board(bench.pins, config, bench.now, bench.wait_until) as board:
        for target in targets:
            board.drive(target, -target, 1500)
            bench.wait(TICK)
            # Counts round down on both sides, and one tick is worth 7 ticks a second of correction.
            assert bench.speeds[1] == pytest.approx(-bench.speeds[0], abs=10)
            seen.append(bench.speeds[0])
    return seen


def test_nothing_moves_before_the_board_is_configured_and_armed(config):
    pins = VirtualBoard()
    pins.write(ARM + DRIVE)
    assert telemetry(pins).state is State.UNCONFIGURED
    assert (pins.duty, pins.servo_us) == ((0, 0), 0)
    pins.write(frame(messages.configure(0, config)) + DRIVE)
    assert telemetry(pins).state is State.DISARMED
    assert (pins.duty, pins.servo_us) == ((0, 0), 1500)
    pins.write(ARM)
    assert telemetry(pins).state is State.ARMED
    assert (pins.duty, pins.servo_us) == ((0, 0), 1500)


@pytest.mark.parametrize("timeout_ms", [50, 200, 250])
@pytest.mark.parametrize("chatter", [b"", HELLO, ARM, b"junk"], ids=["silence", "hello", "arm", "junk"])
def test_the_motors_stop_at_the_timeout_unless_commands_come(config, timeout_ms, chatter):
    pins = configured(replace(config, timeout_ms=timeout_ms))
    pins.write(ARM + DRIVE)
    for _ in range(timeout_ms - 1):
        pins.write(chatter)
        pins.advance(1000)
    assert min(pins.duty) > 0
    pins.advance(1000)
    assert pins.duty == (0, 0)


def test_a_timeout_latches_until_the_board_is_configured_again(config):
    pins = configured(config)
    pins.write(ARM + DRIVE)
    pins.advance(200_000)
    held = pins.servo_us
    pins.write(DISARM + ARM + DRIVE)
    seen = telemetry(pins)
    assert (seen.state, seen.fault) == (State.FAULTED, Fault.COMMAND_TIMEOUT)
    assert (pins.duty, pins.servo_us) == ((0, 0), held)
    pins.write(frame(messages.configure(0, config)) + ARM + DRIVE)
    assert telemetry(pins).fault is Fault.NONE
    assert min(pins.duty) > 0


@pytest.mark.parametrize("stop", [DISARM, frame(messages.drive(0, 0, 0, 1500))], ids=["disarm", "zero"])
def test_a_stop_cuts_the_duty_at_once_and_a_pushed_wheel_does_not_fight_back(config, stop):
    pins = configured(config)
    pins.write(ARM + DRIVE)
    pins.advance(100_000)
    pins.write(stop)
    for ticks in range(0, 300, 10):
        assert pins.duty == (0, 0)
        pins.set_inputs(ticks, -ticks, [], 0)
        pins.advance(5000)


@pytest.mark.parametrize("step_us", [1000, 4762, 5000])
@pytest.mark.parametrize("target", [140, 700, -1700])
def test_a_step_follows_the_motors_own_lag_without_overshoot(make_bench, config, step_us, target):
    shares = [speed / target for speed in speeds(make_bench(step_us=step_us), config, [target] * 30)]
    assert shares == pytest.approx([1 - math.exp(-tick * TICK / 0.06) for tick in range(1, 31)], abs=0.05)
    assert max(shares) < 1.01


def test_reversals_follow_the_lag_too(bench, config):
    targets = [1400] * 6 + [-1400] * 6 + [0] * 2 + [500] * 6
    ideal = 0
    for target, speed in zip(targets, speeds(bench, config, targets), strict=True):
        ideal = target + (ideal - target) * math.exp(-TICK / 0.06)
        assert speed == pytest.approx(ideal, abs=0.05 * 2800)


@pytest.mark.parametrize(
    "motor", [{"top_speed": 1960}, {"top_speed": 2940}, {"dead_band": 0.2}, {"lag": 0.09}]
)
def test_feedback_makes_up_for_a_motor_unlike_its_description(make_bench, config, motor):
    seen = speeds(make_bench(**motor), config, [700] * 30)
    assert seen[18:] == pytest.approx([700] * 12, rel=0.01)
    assert max(seen) < 700 * 1.08


def test_the_loop_is_stable_on_a_motor_with_almost_no_lag(make_bench, config):
    seen = speeds(make_bench(lag=0.001, step_us=5000), replace(config, lag_ms=1), [700] * 30)
    assert seen[5:] == pytest.approx([700] * 25, rel=0.1)


def test_the_board_keeps_to_its_speed_limit(bench, config):
    assert speeds(bench, config, [32767] * 30)[-1] == pytest.approx(1750, rel=0.01)


def test_a_stalled_wheel_does_not_earn_full_power(config):
    pins = configured(config)
    for _ in range(100):
        pins.write(ARM + DRIVE)
        pins.advance(100_000)
    assert pins.duty[0] == pytest.approx(0.12 + 0.88 * (1.5 * 700 / 2450 + 1 / 8), abs=0.001)


def test_the_neck_slews_keeps_to_its_range_and_holds_when_disarmed(config):
    pins = configured(replace(config, neck_range_us=400))
    pins.write(ARM + DRIVE)
    pins.advance(100_000)
    assert pins.servo_us == 1500 + 240
    pins.write(DISARM)
    assert telemetry(pins).neck_us == 1740
    pins.write(ARM + DRIVE)
    pins.advance(150_000)
    assert pins.servo_us == 1900


@pytest.mark.parametrize(
    "call",
    [
        lambda: VirtualBoard(channels=8),
        lambda: VirtualBoard(channels=2).set_inputs(0, 0, [1, 2, 3], 0),
        lambda: VirtualBoard().set_inputs(0, 0, [-1], 0),
        lambda: VirtualBoard().advance(-1),
    ],
)
def test_the_virtual_board_refuses_impossible_pins(call):
    with pytest.raises(ValueError, match=r"not|cannot"):
        call()
