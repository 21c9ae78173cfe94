"""A robot behind the wire protocol: SI units on this side, the board's raw counts on the other."""

import math
from typing import Self

from firmware_bridge import Board, BoardError, Config, Telemetry, Transport
from firmware_bridge.messages import DUTY_FULL, difference
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.units import Units
from tlrl_embedded.model.values import Command, Reading

MAX_TICK_RATE = 32767


def board_config(profile: Profile) -> Config:
    wheels, neck = profile.wheels, profile.neck
    top_speed = round(wheels.top_speed * wheels.ticks_per_metre)
    if not 1 <= top_speed <= MAX_TICK_RATE:
        raise ValueError(
            f"wheels.top_speed times wheels.ticks_per_metre is {top_speed} ticks a second, "
            f"and the board counts 1 to {MAX_TICK_RATE}"
        )
    return Config(
        top_speed=top_speed,
        dead_band=round(wheels.dead_band * DUTY_FULL),
        lag_ms=round(wheels.lag * 1000),
        max_speed=min(math.ceil(profile.safety.max_speed * wheels.ticks_per_metre), top_speed),
        neck_centre_us=round(neck.centre_us),
        neck_range_us=round(neck.range_deg * abs(neck.us_per_deg)),
        neck_slew=math.ceil(neck.speed_deg * abs(neck.us_per_deg)),
        timeout_ms=round(profile.safety.command_timeout * 1000),
    )


class SerialRobot:
    """A Robot while it is entered. Leaving it, or failing to enter, closes the transport.

    After a command timeout, a reboot or a lost link, `read` and `send` raise RobotError for good.
    """

    def __init__(self, transport: Transport, profile: Profile, clock: Clock) -> None:
        try:
            self._board = Board(transport, board_config(profile), clock.now, clock.wait_until)
        except ValueError:
            transport.close()
            raise
        self._units = Units(profile)
        self._limits = Limits(profile)
        self._sensors = len(profile.ir.angles_deg)
        self._left_ticks = self._right_ticks = 0
        self._counted: Telemetry

    def __enter__(self) -> Self:
        try:
            channels = self._board.__enter__().description.channels
        except BoardError as error:
            raise RobotError(error) from error
        if channels < self._sensors:
            self._board.close()
            raise ValueError(f"ir.angles_deg lists {self._sensors} sensors, but the board reads {channels}")
        self._counted = self._board.telemetry
        return self

    def __exit__(self, *_: object) -> None:
        self._board.close()

    def read(self) -> Reading:
        try:
            telemetry = self._board.poll()
        except BoardError as error:
            raise RobotError(error) from error
        self._left_ticks += difference(telemetry.left, self._counted.left)
        self._right_ticks += difference(telemetry.right, self._counted.right)
        self._counted = telemetry
        units = self._units
        return Reading(
            time=self._board.sampled_at,
            left=self._left_ticks / units.ticks_per_metre,
            right=self._right_ticks / units.ticks_per_metre,
            neck=units.neck_yaw(telemetry.neck_us),
            ir=tuple(map(units.ir_distance, telemetry.analog[: self._sensors])),
            beacon=(),
            battery=telemetry.battery * units.volts_per_count,
        )

    def send(self, command: Command) -> Command:
        applied = self._limits.apply(command)
        ticks = self._units.ticks_per_metre
        pulse = round(self._units.neck_pulse(applied.neck))
        try:
            self._board.drive(round(applied.left * ticks), round(applied.right * ticks), pulse)
        except BoardError as error:
            raise RobotError(error) from error
        return applied

    def stop(self) -> None:
        self._board.stop()
