"""A robot behind the wire protocol: SI units on this side, the board's raw counts on the other."""

from collections.abc import Callable
from contextlib import suppress
from typing import Self

from firmware_bridge import Board, BoardError, Transport
from tlrl_embedded.control.board_config import board_config
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import ADC_FULL_SCALE, Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.units import Units
from tlrl_embedded.model.values import Command, Reading


class SerialRobot:
    """A Robot while it is entered. Leaving it, or failing to enter, closes the transport.

    After a fault, `read` and `send` raise RobotError until `recover` succeeds.
    With `beacon` it is a follower, and reads the receivers too.
    """

    def __init__(
        self, connect: Callable[[], Transport], profile: Profile, clock: Clock, beacon: bool = False
    ) -> None:
        self._sensors = [Units(profile, sensor) for sensor in range(len(profile.ir.angles_deg))]
        self._receivers = profile.beacon_channels() if beacon else ()
        channels = max(self._receivers, default=len(self._sensors) - 1) + 1
        self._board = Board(connect, board_config(profile), clock.now, clock.wait_until, channels)
        self._units = Units(profile)
        self._limits = Limits(profile)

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
