"""A robot behind the wire protocol: SI units on this side, the board's raw counts on the other."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from firmware_bridge.board import Board, BoardError
from firmware_bridge.discovery import serial_port
from firmware_bridge.messages import BAUD, DUTY_FULL, Config
from firmware_bridge.transport import Transport
from tlrl_embedded.control.driver import Driver
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import ADC_FULL_SCALE, Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.units import Units
from tlrl_embedded.model.values import Command, Reading


class SerialRobot(Driver):
    """A Robot while it is entered. Leaving it, or failing to enter, closes the transport.

    After a fault, `read` and `send` raise RobotError until `recover` succeeds.
    With `beacon` it is a follower, and reads the receivers too.
    """

    has_stop_pin = stamps_messages = tunes_wheels = True

    def __init__(
        self, connect: Callable[[], Transport], profile: Profile, clock: Clock, beacon: bool = False
    ) -> None:
        self._sensors = [Units(profile, sensor) for sensor in range(len(profile.ir.angles_deg))]
        self._receivers = profile.beacon_channels() if beacon else ()
        channels = max(self._receivers, default=len(self._sensors) - 1) + 1
        self._board = Board(connect, board_config(profile), clock.now, clock.wait_until, channels)
        self._units = Units(profile)
        self._limits = Limits(profile)

    @classmethod
    def open(cls, profile: Profile, clock: Clock, beacon: bool = False) -> Self:
        return cls(serial_port(profile.board.port, profile.board.baud or BAUD), profile, clock, beacon)

    @classmethod
    def open_with_beacon(cls, profile: Profile, clock: Clock) -> Self:
        return cls.open(profile, clock, beacon=True)

    def __enter__(self) -> Self:
        try:
            self._board.__enter__()
        except BoardError as error:
            raise _robot_error(error) from error
        return self

    def __exit__(self, *_: object) -> None:
        self._board.close()

    @property
    def firmware(self) -> str:
        return self._board.description.firmware

    def statistics(self) -> dict[str, int]:
        return self._board.statistics()

    def message_counts(self) -> tuple[int, int]:
        counts = self.statistics()
        # A corrupted frame is counted as lost too.
        return counts["frames_received"], max(counts["crc_errors"], counts["lost_telemetry"])

    def catch_up(self) -> None:
        """Take in the telemetry that has piled up, so that `read` is quick. A fault is kept for `read`."""
        with suppress(BoardError):
            self._board.poll()

    def read(self) -> Reading:
        try:
            telemetry = self._board.poll()
        except BoardError as error:
            raise _robot_error(error) from error
        units = self._units
        left, right = self._board.travel
        return Reading(
            time=self._board.sampled_at,
            left=left / units.ticks_per_metre,
            right=right / units.ticks_per_metre,
            neck=units.neck_yaw(telemetry.neck_us),
            ir=tuple(map(Units.ir_distance, self._sensors, telemetry.analog)),
            beacon=tuple([telemetry.analog[channel] / ADC_FULL_SCALE for channel in self._receivers]),
            battery=telemetry.battery * units.volts_per_count,
            ir_counts=tuple(telemetry.analog[: len(self._sensors)]),
        )

    def send(self, command: Command) -> Command:
        applied = self._limits.apply(command)
        ticks = self._units.ticks_per_metre
        pulse = round(self._units.neck_pulse(applied.neck))
        try:
            self._board.drive(round(applied.left * ticks), round(applied.right * ticks), pulse)
        except BoardError as error:
            raise _robot_error(error) from error
        return applied

    def stop(self) -> None:
        self._board.stop()

    def recover(self) -> None:
        """Get the board back, disarmed and with its travel unbroken. See `Board.recover`."""
        try:
            self._board.recover()
        except BoardError as error:
            raise _robot_error(error) from error


def _robot_error(error: BoardError) -> RobotError:
    return RobotError(str(error), error.recoverable)


MAX_TICK_RATE = 32767


def board_config(profile: Profile) -> Config:
    wheels, neck, safety = profile.wheels, profile.neck, profile.safety
    top_speed = round(wheels.top_speed * wheels.ticks_per_metre)
    if not 1 <= top_speed <= MAX_TICK_RATE:
        raise ValueError(
            f"wheels.top_speed times wheels.ticks_per_metre is {top_speed} ticks a second, "
            f"and the board counts 1 to {MAX_TICK_RATE}"
        )
    angles = list(enumerate(profile.ir.angles_deg))
    return Config(
        top_speed=top_speed,
        dead_band=round(wheels.dead_band * DUTY_FULL),
        lag_ms=round(wheels.lag * 1000),
        max_speed=min(math.ceil(safety.max_speed * wheels.ticks_per_metre), top_speed),
        neck_centre_us=round(neck.centre_us),
        neck_range_us=round(neck.range_deg * abs(neck.us_per_deg)),
        neck_slew=math.ceil(neck.speed_deg * abs(neck.us_per_deg)),
        timeout_ms=round(safety.command_timeout * 1000),
        ramp_ms=math.ceil(1000 * wheels.top_speed / safety.max_acceleration),
        left_gain=round(wheels.left.gain * 1000),
        right_gain=round(wheels.right.gain * 1000),
        left_motor_reversed=wheels.left.motor_reversed,
        right_motor_reversed=wheels.right.motor_reversed,
        left_encoder_reversed=wheels.left.encoder_reversed,
        right_encoder_reversed=wheels.right.encoder_reversed,
        open_loop=not wheels.encoders,
        ir_limit=math.floor(profile.ir_limit),
        # The board cannot tell a thing to be touched from an obstacle. See `Profile.touching`.
        ir_ahead=sum(1 << channel for channel, angle in angles if abs(angle) < 90 and not profile.touches),
        ir_behind=sum(1 << channel for channel, angle in angles if abs(angle) > 90),
    )
