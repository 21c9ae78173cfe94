"""A robot whose board runs ROSArduinoBridge: SI units on this side, that firmware's on the other."""

import math
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Self

from firmware_bridge.board import RECOVERY_SECONDS, BoardError
from firmware_bridge.discovery import serial_port
from firmware_bridge.messages import difference
from firmware_bridge.ros_arduino import Pins, RosBoard, Sample
from firmware_bridge.ros_arduino.wire import (
    BAUD,
    SERVO_MAX_US,
    SERVO_MIN_US,
    SERVO_US_PER_DEGREE,
    SERVOS_TAKE_PWM,
)
from firmware_bridge.transport import Transport
from tlrl_embedded.control.driver import Driver
from tlrl_embedded.control.ros_governor import Governor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.geometry import clamp
from tlrl_embedded.model.profile import Profile, Wheel
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.units import Units
from tlrl_embedded.model.values import Command, Reading

RETRY_SECONDS = 0.1
PROMPT_TICKS = 8
"""A frame. This firmware takes seconds to start a wheel that is asked for fewer."""


class RosRobot(Driver):
    """A Robot while it is entered. Leaving it, or failing to enter, closes the transport.

    After a reboot or a lost link, `read` and `send` raise RobotError until `recover` is called.
    """

    firmware = "ROSArduinoBridge"
    one_way_advice = f"If the firmware has servos, see docs/ros-arduino-bridge.md: {SERVOS_TAKE_PWM}."

    def __init__(self, connect: Callable[[], Transport], profile: Profile, clock: Clock) -> None:
        _check_wheels(profile)
        self._connect = connect
        self._profile = profile
        self._clock = clock
        self._pins = Pins(_analog_pins(profile), _servo(profile))
        self._units = Units(profile)
        self._sensors = [Units(profile, sensor) for sensor in range(len(profile.ir.angles_deg))]
        self._governor = Governor(profile)
        self._left_ticks = self._right_ticks = 0
        self._past: Counter[str] = Counter(reconnects=0)
        self._neck, self._sent_at = 0.0, -math.inf
        self._counted: Sample

    @classmethod
    def open(cls, profile: Profile, clock: Clock) -> Self:
        return cls(serial_port(profile.board.port, profile.board.baud or BAUD), profile, clock)

    def __enter__(self) -> Self:
        try:
            self._open()
        except BoardError as error:
            raise RobotError(error, error.recoverable) from error
        return self

    def __exit__(self, *_: object) -> None:
        self._board.close()

    def read(self) -> Reading:
        try:
            sample = self._board.poll()
        except BoardError as error:
            raise RobotError(error, error.recoverable) from error
        self._left_ticks += difference(sample.left, self._counted.left)
        self._right_ticks += difference(sample.right, self._counted.right)
        self._counted = sample
        self._governor.observe((self._left_ticks, self._right_ticks), self._board.sampled_at)
        profile, units = self._profile, self._units
        ir = tuple(map(Units.ir_distance, self._sensors, sample.analog))
        return Reading(
            time=self._board.sampled_at,
            left=self._left_ticks / units.ticks_per_metre,
            right=self._right_ticks / units.ticks_per_metre,
            neck=self._yaw(sample.servo_degrees),
            ir=ir if profile.ros.ir_pins else (profile.ir.reach,) * len(self._sensors),
            ir_counts=tuple(sample.analog[: len(profile.ros.ir_pins or ())]),
            beacon=(),
            battery=math.nan
            if profile.ros.battery_pin is None
            else sample.analog[-1] * units.volts_per_count,
        )

    def send(self, command: Command) -> Command:
        now = self._clock.now()
        left, right, stop_first, neck = self._governor.apply(command, now)
        # The servo has no sensor. Its set point tells where it is only if it moves no faster than the servo.
        seconds = min(now - self._sent_at, 1 / self._profile.camera.rate)
        self._neck += clamp(neck - self._neck, math.radians(self._profile.neck.speed_deg) * seconds)
        self._sent_at = now
        degrees = round((self._units.neck_pulse(self._neck) - SERVO_MIN_US) / SERVO_US_PER_DEGREE)
        try:
            self._board.drive(left, right, degrees, stop_first)
        except BoardError as error:
            raise RobotError(error, error.recoverable) from error
        # After a lost survey the board may have been left with the targets before.
        return self._governor.applied(*self._board.targets, neck)

    def stop(self) -> None:
        self._board.stop()
        self._governor.stop()

    def recover(self) -> None:
        """Connect afresh, with the motors stopped. The wheels' distances carry on from where they were."""
        old = self._board
        old.close()
        deadline = self._clock.now() + RECOVERY_SECONDS
        while self._board is old:
            try:
                self._open()
            except (BoardError, OSError) as error:
                if self._clock.now() >= deadline:
                    raise RobotError(error, recoverable=True) from error
                self._clock.wait_until(self._clock.now() + RETRY_SECONDS)
        self._past.update(reconnects=1, surveys=old.surveys, surveys_lost=old.surveys_lost)

    def statistics(self) -> dict[str, int]:
        totals = self._past.copy()
        totals.update(surveys=self._board.surveys, surveys_lost=self._board.surveys_lost)
        return dict(totals)

    def message_counts(self) -> tuple[int, int]:
        counts = self.statistics()
        return counts["surveys"], counts["surveys_lost"]

    def slow_start(self, speed: float) -> tuple[float, float]:
        speed = min(max(speed, PROMPT_TICKS * self._governor.speed_step), self._profile.speed_limit)
        return speed, self._governor.start_seconds(speed)

    def _open(self) -> None:
        wheels, timeout, clock = self._profile.wheels, self._profile.safety.command_timeout, self._clock
        top_speed = wheels.top_speed * wheels.ticks_per_metre
        board = RosBoard(self._connect(), self._pins, top_speed, timeout, clock.now, clock.wait_until)
        self._board = board.__enter__()
        self._counted = board.sample
        self._governor.stop()
        self._neck = self._yaw(board.sample.servo_degrees)

    def _yaw(self, degrees: int | None) -> float:
        return 0.0 if degrees is None else self._units.neck_yaw(SERVO_MIN_US + degrees * SERVO_US_PER_DEGREE)


def _check_wheels(profile: Profile) -> None:
    wheels = profile.wheels
    if not wheels.encoders:
        raise ValueError("ROSArduinoBridge needs encoders: without their counts it drives at full power")
    if not wheels.left == wheels.right == Wheel():
        raise ValueError("ROSArduinoBridge cannot apply wheels.left or wheels.right: set them in its source")


def _analog_pins(profile: Profile) -> tuple[int, ...]:
    ros, sensors = profile.ros, len(profile.ir.angles_deg)
    wired = ros.ir_pins if sensors else ros.ir_pins or ()
    if wired is None or len(wired) not in (0, sensors):
        raise ValueError(
            f"ros.ir_pins must list the analog pin of each of the {sensors} sensors in ir.angles_deg, "
            "or be [] to drive with nothing to stop the robot at an obstacle"
        )
    pins = wired if ros.battery_pin is None else (*wired, ros.battery_pin)
    if len(set(pins)) < len(pins):
        raise ValueError("ros.ir_pins and ros.battery_pin name the same pin twice")
    if sensors and not wired:
        warnings.warn("ros.ir_pins is empty, so the robot will not stop at an obstacle", stacklevel=3)
    return pins


def _servo(profile: Profile) -> int | None:
    neck = profile.neck
    swing = neck.range_deg * abs(neck.us_per_deg)
    if profile.ros.servo is None:
        if swing:
            raise ValueError("set neck.range_deg = 0 for a fixed neck, or name the neck's servo in ros.servo")
    elif neck.centre_us - swing < SERVO_MIN_US or neck.centre_us + swing > SERVO_MAX_US:
        raise ValueError(
            f"lower neck.range_deg: this firmware's pulses span {SERVO_MIN_US}-{SERVO_MAX_US} us"
        )
    return profile.ros.servo
