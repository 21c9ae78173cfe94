"""A ROSArduinoBridge board as its host sees it: connect, drive, poll, stop."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from firmware_bridge.board import REBOOTED, BoardError
from firmware_bridge.messages import difference
from firmware_bridge.ros_arduino import wire
from firmware_bridge.ros_arduino.survey import ADC_FULL_SCALE, Pins, Sample, Survey
from firmware_bridge.transport import Transport

# Opening the port resets an Arduino. The long gaps leave its bootloader in peace to start the firmware.
GREETING_GAPS = (0.1, 0.4, 2.0, 2.0, 0.5)
POLL_SECONDS = 0.005
ANSWER_SECONDS = 0.06
MAX_ATTEMPTS = 4

SILENT = "the board gives no sound answer: it is rebooting, or its cable is loose or picks up noise"


class RosBoard:
    """Entering connects; leaving stops the motors and closes the transport. Only entering waits.

    After a reboot, a lost link or a late command, the motors are told to stop, and `poll` and `drive` raise
    BoardError; connect a new one. `top_speed` is the most ticks a second that a wheel can turn.
    """

    sample: Sample
    """The newest that `poll` has seen."""
    sampled_at: float
    """When that was asked for, on the scale of `now`."""
    targets = 0, 0
    """The ticks a frame that the wheels were last given."""

    def __init__(
        self,
        transport: Transport,
        pins: Pins,
        top_speed: float,
        command_timeout: float,
        now: Callable[[], float],
        wait_until: Callable[[float], None],
    ) -> None:
        self._transport = transport
        self._pins = pins
        self._top_speed = top_speed
        self._command_timeout = command_timeout
        self._now = now
        self._wait_until = wait_until
        self._lines = wire.Lines()
        self._attempt = 0
        self._asked_at = self.sampled_at = -math.inf
        self._driven_at: float | None = None
        self._failure: str | None = "the board is not connected: use it in a `with` block"
        self.surveys = self.surveys_lost = 0

    def __enter__(self) -> Self:
        try:
            self._survey = Survey(self._pins, self._greet(), self._top_speed)
            self._failure = None
            while not self._exchange():
                self._wait_until(self._now() + POLL_SECONDS)
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def poll(self) -> Sample:
        """Take in all that has arrived, ask for more, and return the newest sample."""
        self._exchange()
        return self.sample

    def drive(self, left: int, right: int, servo_degrees: int, stop_first: bool = False) -> None:
        """Set the wheels' ticks a frame and the servo. Call it again, or `stop`, within the timeout.

        `stop_first` cuts the power that the regulator has built up, and starts it afresh.
        """
        self._exchange()
        self._driven_at = self._now()
        if stop_first and (left or right):
            self._send(wire.STOP)
            self.targets = 0, 0
        # A board that has missed an answer may have rebooted, and must then not be started again.
        if self._attempt > 1 and (left or right):
            return
        self._send(wire.command("m", left, right))
        self.targets = left, right
        if self._pins.servo is not None:
            self._send(wire.command("s", self._pins.servo, servo_degrees))

    def stop(self) -> None:
        """Cut the motors. Never raises."""
        self._driven_at, self.targets = None, (0, 0)
        with suppress(OSError):
            self._transport.write(wire.STOP)

    def close(self) -> None:
        self.stop()
        self._failure = "the board is closed"
        self._transport.close()

    def _greet(self) -> int:
        """Stop the motors, attach the servo, and return the baud rate that the firmware names."""
        servo, greeting = self._pins.servo, wire.STOP
        if servo is not None:
            # Builds that list their servos refuse `j`, and do not need it. Only `t` tells if there are any.
            greeting += 2 * wire.command("j", servo, 0) + 2 * wire.command("t", servo)
        # Each question is asked twice, so that noise does not pass for a refusal.
        greeting += 2 * wire.ASK_ENCODERS + 2 * wire.ASK_BAUD
        heard, refused = [b""] * 6, 2 * [wire.INVALID]
        for gap in GREETING_GAPS:
            self._send(greeting)
            deadline = self._now() + gap
            while self._now() < deadline:
                self._wait_until(self._now() + POLL_SECONDS)
                for line in self._receive():
                    heard = [*heard[1:], line]
                    match wire.numbers(line):
                        case (baud,) if baud > ADC_FULL_SCALE and line == heard[-2]:
                            lacks_servo = servo is not None and heard[:2] == refused
                            _check_build(baud, heard[2:4] == refused, lacks_servo)
                            return baud
        raise self._failed(
            f"the board did not answer within {sum(GREETING_GAPS):g} s: check the port, the baud rate "
            f"(usually {wire.BAUD}) and that it runs ROSArduinoBridge"
        )

    def _exchange(self) -> bool:
        """Keep one survey under way. True if one was just answered."""
        if self._failure:
            raise BoardError(self._failure, recoverable=True)
        now = self._now()
        if self._driven_at is not None and now - self._driven_at > self._command_timeout:
            raise self._failed("the motors were stopped: no command came within the command timeout")
        samples = [sample for line in self._receive() if (sample := self._survey.take(line))]
        if samples:
            self._accept(samples[-1])
        elif now - self._asked_at < ANSWER_SECONDS:
            return False
        elif self._attempt:
            self.surveys_lost += 1
        if self._attempt == MAX_ATTEMPTS:
            raise self._failed(SILENT)
        self._attempt += 1
        self.surveys += 1
        self._asked_at = now
        # While at rest, each survey also makes up for a lost stop.
        rest = wire.command("m") if self._driven_at is None else b""
        self._send(rest + self._survey.ask(self._attempt))
        return bool(samples)

    def _accept(self, sample: Sample) -> None:
        if math.isfinite(self.sampled_at) and self._counts_restarted(sample):
            raise self._failed(REBOOTED)
        self.sample, self.sampled_at, self._attempt = sample, self._asked_at, 0

    def _counts_restarted(self, sample: Sample) -> bool:
        """The firmware's only sign of a reboot: its counts go back to zero faster than wheels can turn."""
        jump = max(
            abs(difference(sample.left, self.sample.left)), abs(difference(sample.right, self.sample.right))
        )
        from_zero = max(abs(sample.left), abs(sample.right))
        # However long nobody looked, wheels that stop at exactly zero have not got there by turning.
        seconds = self._now() - self.sampled_at if from_zero else ANSWER_SECONDS
        return from_zero <= self._top_speed * seconds < jump

    def _receive(self) -> list[bytes]:
        try:
            return self._lines.receive(self._transport.read())
        except OSError as error:
            raise self._lost(error) from error

    def _send(self, data: bytes) -> None:
        try:
            self._transport.write(data)
        except OSError as error:
            raise self._lost(error) from error

    def _lost(self, error: OSError) -> BoardError:
        return self._failed(
            f"the link to the board was lost, and its motors may run for {wire.AUTO_STOP_SECONDS:g} s more: "
            f"check its cable ({error})"
        )

    def _failed(self, cause: str) -> BoardError:
        self.stop()
        self._failure = cause
        return BoardError(cause, recoverable=True)


def _check_build(baud: int, lacks_base: bool, lacks_servo: bool) -> None:
    if baud < wire.BAUD:
        raise ValueError(f"the firmware runs at {baud} baud, too slowly: build it for {wire.BAUD} or more")
    if lacks_base:
        raise ValueError(
            "the firmware was built without motors and encoders: define USE_BASE in ROSArduinoBridge.ino, "
            "choose its motor driver and encoders there, and upload it again"
        )
    if lacks_servo:
        raise ValueError(
            "the firmware was built without servos: leave out ros.servo, and set neck.range_deg = 0. "
            f"Or see docs/ros-arduino-bridge.md before you define USE_SERVOS: {wire.SERVOS_TAKE_PWM}"
        )
