"""A board as its host sees it: connect, drive, poll, stop."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Self, TypeVar

from firmware_bridge import messages
from firmware_bridge.frames import frame
from firmware_bridge.messages import (
    Config,
    Description,
    Fault,
    OtherVersion,
    Reply,
    State,
    Telemetry,
    Verdict,
)
from firmware_bridge.session import Session
from firmware_bridge.transport import Transport

# Opening the port resets an Arduino, which then boots for up to 2.2 s.
HANDSHAKE_SECONDS = 5.0
REPEAT_SECONDS = 0.05
POLL_SECONDS = 0.005

LOST = "the link to the board was lost: check its cable"
REBOOTED = "the board rebooted. A servo or a motor may be pulling its supply down: power them separately"
FAULTS = {Fault.COMMAND_TIMEOUT: "the board stopped the motors: no command came within its command timeout"}

Answer = TypeVar("Answer", bound=Reply)


class BoardError(RuntimeError):
    """The board is silent, lost, faulted or of another version."""


def _sleep_until(deadline: float) -> None:
    time.sleep(max(0.0, deadline - time.monotonic()))


class Board:
    """Entering connects and configures; leaving stops the motors and closes the transport.

    After a fault, `poll` and `drive` raise BoardError for good, so nothing restarts unasked.
    """

    description: Description
    telemetry: Telemetry
    """The newest that `poll` has seen."""
    sampled_at: float
    """When that was sampled, on the scale of `now`. It errs early, and never goes back."""

    def __init__(
        self,
        transport: Transport,
        config: Config,
        now: Callable[[], float] = time.monotonic,
        wait_until: Callable[[float], None] = _sleep_until,
    ) -> None:
        self._transport = transport
        self._config = config
        self._now = now
        self._wait_until = wait_until
        self._session = Session()
        self._sent_at = self.sampled_at = -math.inf
        self._driving = False
        self._failure: str | None = "the board is not connected: use it in a `with` block"

    def __enter__(self) -> Self:
        try:
            self._connect()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def poll(self) -> Telemetry:
        """Take in all that has arrived, and return the newest telemetry."""
        if self._failure:
            raise BoardError(self._failure)
        arrived = [reply for reply in self._receive() if isinstance(reply, Telemetry)]
        if arrived:
            self._accept(arrived[-1])
        if not self._driving and self._now() - self._sent_at >= REPEAT_SECONDS:
            # This makes up for a lost stop, and keeps the telemetry's stamps up to date.
            self._send(messages.disarm(self._stamp()))
        return self.telemetry

    def drive(self, left: int, right: int, neck_us: int) -> None:
        """Set the wheels' ticks a second and the neck's pulse, arming the board if it is stopped.

        Call it again, or `stop`, within the command timeout.
        """
        command = messages.drive(self._stamp(), left, right, neck_us)
        was_driving, self._driving = self._driving, True
        # Repeating a lost Arm is safe: a board that has faulted or rebooted ignores it.
        if self.poll().state is not State.ARMED or not was_driving:
            self._send(messages.arm(self._stamp()))
        self._send(command)

    def stop(self) -> None:
        """Cut the motors, hold the neck and disarm. Never raises."""
        self._driving = False
        with suppress(BoardError):
            self._send(messages.disarm(self._stamp()))

    def close(self) -> None:
        self.stop()
        self._failure = "the board is closed"
        self._transport.close()

    def _connect(self) -> None:
        deadline = self._now() + HANDSHAKE_SECONDS
        self.description = self._ask(lambda _: messages.hello(), Description, deadline)
        verdict = self._ask(lambda stamp: messages.configure(stamp, self._config), Verdict, deadline)
        if verdict.refused:
            name, value = list(asdict(self._config).items())[verdict.refused - 1]
            raise ValueError(f"the board refuses {name} = {value}; docs/protocol.md gives its range")
        self._accept(self._ask(messages.disarm, Telemetry, deadline))
        self._failure = None

    def _ask(self, request: Callable[[int], bytes], kind: type[Answer], deadline: float) -> Answer:
        """Repeat a request until an answer of that kind comes, and forget what came before it."""
        self._sent_at = -math.inf
        while self._now() < deadline:
            if self._now() - self._sent_at >= REPEAT_SECONDS:
                self._send(request(self._stamp()))
            for reply in self._receive():
                if isinstance(reply, kind):
                    return reply
                if isinstance(reply, OtherVersion):
                    raise self._failed(
                        f"the board speaks version {reply.version} of the protocol and this program "
                        f"version {messages.VERSION}: flash the firmware that came with it"
                    )
            self._wait_until(self._now() + POLL_SECONDS)
        raise self._failed(
            f"the board did not answer within {HANDSHAKE_SECONDS:g} s: "
            "check the port, the baud rate and that the firmware is flashed"
        )

    def _accept(self, telemetry: Telemetry) -> None:
        if telemetry.session != self.description.session or telemetry.state is State.UNCONFIGURED:
            raise self._failed(REBOOTED)
        if telemetry.fault:
            raise self._failed(FAULTS[telemetry.fault])
        now_ms = math.floor(self._now() * 1000)
        age_ms = max(0, messages.difference(now_ms, telemetry.stamp))
        self.sampled_at = max(self.sampled_at, (now_ms - age_ms) / 1000)
        self.telemetry = telemetry

    def _stamp(self) -> int:
        return math.floor(self._now() * 1000) % messages.WRAP

    def _receive(self) -> list[Reply]:
        try:
            return self._session.receive(self._transport.read())
        except OSError as error:
            raise self._failed(f"{LOST} ({error})") from error

    def _send(self, body: bytes) -> None:
        self._sent_at = self._now()
        try:
            self._transport.write(frame(body))
        except OSError as error:
            raise self._failed(f"{LOST} ({error})") from error

    def _failed(self, cause: str) -> BoardError:
        self._failure = self._failure or cause
        return BoardError(cause)
