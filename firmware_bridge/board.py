"""A board as its host sees it: connect, drive, poll, stop, recover."""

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
    difference,
)
from firmware_bridge.session import Session
from firmware_bridge.statistics import LinkStatistics
from firmware_bridge.transport import Transport

# Opening the port resets an Arduino, which then boots for up to 2.2 s.
HANDSHAKE_SECONDS = 5.0
# Longer than a boot, so that a reboot is reported as one.
SILENCE_SECONDS = 2.5
RECOVERY_SECONDS = 30.0
RETRY_SECONDS = 0.1
REPEAT_SECONDS = 0.05
POLL_SECONDS = 0.005

LOST = "the link to the board was lost: check its cable"
REBOOTED = "the board rebooted. A servo or a motor may be pulling its supply down: power them separately"
TIMED_OUT = "the board stopped the motors: no command came within its command timeout"
RUNAWAY = "the board stopped a runaway {} wheel: its encoder or its motor is wired backwards"
OVERSPEED = (
    "the board stopped the {} wheel, which ran too fast however far its power was cut: the motor bridge "
    "gives full power for any duty. Wire the PWM pins to its enable inputs, and take an L298N's enable "
    "jumpers off. If the bridge is sound, wheels.ticks_per_metre or wheels.top_speed is far too low"
)
NEEDS_A_PERSON = {
    Fault.STOP_PIN: (
        "the stop pin stopped the motors. Release the button, hold it down again for a second "
        "and release it, or cycle the board's power. Then start the program again"
    ),
    Fault.LEFT_ENCODER: RUNAWAY.format("left"),
    Fault.RIGHT_ENCODER: RUNAWAY.format("right"),
}

Answer = TypeVar("Answer", bound=Reply)


class BoardError(RuntimeError):
    """The board is silent, lost, faulted or of another version. If `recoverable`, try `Board.recover`."""

    def __init__(self, message: str, recoverable: bool = False) -> None:
        super().__init__(message)
        self.recoverable = recoverable


def _sleep_until(deadline: float) -> None:
    time.sleep(max(0.0, deadline - time.monotonic()))


class Board:
    """Entering calls `connect` and configures the board; leaving stops the motors and closes the transport.

    After a fault, `poll` and `drive` raise BoardError until `recover` succeeds, so nothing restarts unasked.
    A board that reads fewer analog channels than `sensors` is refused.
    """

    description: Description
    telemetry: Telemetry
    """The newest that `poll` has seen."""
    sampled_at: float
    """When that was sampled, on the scale of `now`. It errs early, and never goes back."""
    travel: tuple[int, int]
    """Each wheel's ticks since entering. It neither wraps nor jumps at a reboot."""

    def __init__(
        self,
        connect: Callable[[], Transport],
        config: Config,
        now: Callable[[], float] = time.monotonic,
        wait_until: Callable[[float], None] = _sleep_until,
        sensors: int = 0,
    ) -> None:
        self.travel = (0, 0)
        self._connect = connect
        self._config = config
        self._sensors = sensors
        self._now = now
        self._wait_until = wait_until
        self._transport: Transport | None = None
        self._session = Session()
        self._statistics = LinkStatistics()
        self._sent_at = self._heard_at = self.sampled_at = -math.inf
        self._driving = False
        self._configured = False
        self._counted: Telemetry | None = None
        self._failure: BoardError | None = BoardError("the board is not connected: use it in a `with` block")

    def __enter__(self) -> Self:
        self._open()
        self._failure, self._configured, self._counted = None, False, None
        try:
            self._establish(HANDSHAKE_SECONDS)
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def poll(self) -> Telemetry:
        """Take in all that has arrived, and return the newest telemetry."""
        self._raise_failure()
        rejected = self._session.rejected
        arrived = [reply for reply in self._receive() if isinstance(reply, Telemetry)]
        self._statistics.crc_errors += self._session.rejected - rejected
        for telemetry in arrived:
            # A rebooted board's stamps start anew.
            if not self._shows_reboot(telemetry, self.description.session):
                self._statistics.add_telemetry(telemetry.stamp)
        if arrived:
            self._accept(arrived[-1])
        elif self._now() - self._heard_at > SILENCE_SECONDS:
            raise self._lost(f"{LOST} (it has sent nothing for {SILENCE_SECONDS:g} s)")
        if not self._driving and self._now() - self._sent_at >= REPEAT_SECONDS:
            # This makes up for a lost stop, and keeps the telemetry's stamps up to date.
            self._send(messages.disarm(self._stamp()))
        return self.telemetry

    def drive(self, left: int, right: int, neck_us: int) -> None:
        """Set the wheels' ticks a second and the neck's pulse, arming the board if it is stopped.

        Call it again, or `stop`, within the command timeout.
        """
        messages.drive(0, left, right, neck_us)  # Refuses a value out of range before anything is armed.
        was_driving, self._driving = self._driving, True
        # Repeating a lost Arm is safe: a board that has faulted or rebooted ignores it.
        if self.poll().state is not State.ARMED or not was_driving:
            self._send(messages.arm(self._stamp()))
        # Stamped after the Arm, or the board would take it for one that was overtaken.
        self._send(messages.drive(self._stamp(), left, right, neck_us))

    def stop(self) -> None:
        """Cut the motors, hold the neck and disarm. Never raises."""
        self._driving = False
        with suppress(BoardError):
            self._send(messages.disarm(self._stamp()))

    def wait(self, seconds: float) -> None:
        """Sleep on the board's clock, which for an emulated board may be virtual."""
        self._wait_until(self._now() + seconds)

    def recover(self) -> None:
        """Get the board back, disarmed, after a reboot, a lost link or a command timeout.

        Raises BoardError if the fault needs a person, or after trying for RECOVERY_SECONDS.
        """
        self.stop()
        if self._failure and not self._failure.recoverable:
            self._raise_failure()
        self._establish(RECOVERY_SECONDS)
        self._statistics.reconnects += 1

    def statistics(self) -> dict[str, int]:
        return self._statistics.summary()

    def close(self) -> None:
        self.stop()
        self._failure = BoardError("the board is closed")
        self._hang_up()

    def _establish(self, seconds: float) -> None:
        deadline = self._now() + seconds
        self._failed("the handshake with the board was interrupted", recoverable=True)
        while True:
            try:
                # A port that works stays open: opening it would reset an Arduino, which forgets a runaway.
                if not self._transport:
                    self._open()
                self._handshake(min(deadline, self._now() + HANDSHAKE_SECONDS))
            except (BoardError, OSError) as error:
                if isinstance(error, BoardError) and not error.recoverable:
                    raise
                if self._now() + RETRY_SECONDS >= deadline:
                    raise BoardError(str(error), recoverable=True) from error
                self.wait(RETRY_SECONDS)
            else:
                self._failure = None
                return

    def _handshake(self, deadline: float) -> None:
        self._receive()
        self.description = self._ask(lambda _: messages.hello(), Description, deadline)
        if (channels := self.description.channels) < self._sensors:
            raise ValueError(
                f"the robot is described with {self._sensors} sensors, but the board reads {channels}"
            )
        if self._configured:
            # Configure clears any fault, so see first that none needs a person.
            self._ask(messages.disarm, Telemetry, deadline)
        verdict = self._ask(lambda stamp: messages.configure(stamp, self._config), Verdict, deadline)
        if verdict.refused:
            name, value = list(asdict(self._config).items())[verdict.refused - 1]
            raise ValueError(f"the board refuses {name} = {value}; docs/protocol.md gives its range")
        self._configured = True
        self._accept(self._ask(messages.disarm, Telemetry, deadline))
        self._statistics.start_stream()

    def _ask(self, request: Callable[[int], bytes], kind: type[Answer], deadline: float) -> Answer:
        """Repeat a request until an answer of that kind comes, and forget what came before it."""
        self._sent_at = -math.inf
        while self._now() < deadline:
            if self._now() - self._sent_at >= REPEAT_SECONDS:
                self._send(request(self._stamp()))
            for reply in reversed(self._receive()):
                if isinstance(reply, kind):
                    return reply
                if isinstance(reply, OtherVersion):
                    raise self._failed(
                        f"the board speaks version {reply.version} of the protocol and this program "
                        f"version {messages.VERSION}: flash the firmware that came with it"
                    )
            self.wait(POLL_SECONDS)
        raise self._lost(
            "the board did not answer: check the port, the baud rate and that the firmware is flashed"
        )

    def _receive(self) -> list[Reply]:
        try:
            replies = self._session.receive(self._port().read())
        except OSError as error:
            raise self._lost(f"{LOST} ({error})") from error
        self._statistics.frames_received += len(replies)
        if self._configured:
            for reply in replies:
                if isinstance(reply, Telemetry):
                    self._inspect(reply)
        return replies

    def _inspect(self, telemetry: Telemetry) -> None:
        """Every sample passes here, since a reboot erases what the ones before it showed."""
        if telemetry.overspeed:
            raise self._failed(OVERSPEED.format("left" if telemetry.fault is Fault.LEFT_ENCODER else "right"))
        if telemetry.fault in NEEDS_A_PERSON:
            raise self._failed(NEEDS_A_PERSON[telemetry.fault])
        if self._counted and self._shows_reboot(telemetry, self._counted.session):
            self._statistics.reboots += 1
            self._counted = None

    def _accept(self, telemetry: Telemetry) -> None:
        if self._shows_reboot(telemetry, self.description.session):
            raise self._failed(REBOOTED, recoverable=True)
        if telemetry.fault:
            raise self._failed(TIMED_OUT, recoverable=True)
        self._heard_at = self._now()
        now_ms = math.floor(self._heard_at * 1000)
        # The stamp went to the board and came back, so its age is a round trip.
        age_ms = max(0, difference(now_ms, telemetry.stamp))
        self._statistics.add_round_trip(age_ms)
        self.sampled_at = max(self.sampled_at, (now_ms - age_ms) / 1000)
        if last := self._counted:
            left, right = self.travel
            self.travel = (
                left + difference(telemetry.left, last.left),
                right + difference(telemetry.right, last.right),
            )
        self.telemetry = self._counted = telemetry

    @staticmethod
    def _shows_reboot(telemetry: Telemetry, session: int) -> bool:
        return telemetry.session != session or telemetry.state is State.UNCONFIGURED

    def _stamp(self) -> int:
        return math.floor(self._now() * 1000) % messages.WRAP

    def _send(self, body: bytes) -> None:
        self._sent_at = self._now()
        try:
            self._port().write(frame(body))
        except OSError as error:
            raise self._lost(f"{LOST} ({error})") from error
        self._statistics.frames_sent += 1

    def _open(self) -> None:
        self._transport = self._connect()
        self._session = Session()

    def _port(self) -> Transport:
        if not self._transport:
            raise OSError("the port is closed")
        return self._transport

    def _hang_up(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            transport.close()

    def _lost(self, cause: str) -> BoardError:
        if transport := self._transport:
            # The board may still hear us.
            with suppress(OSError):
                transport.write(frame(messages.disarm(self._stamp())))
        # While a dead handle is open, Linux keeps its name taken.
        self._hang_up()
        return self._failed(cause, recoverable=True)

    def _failed(self, cause: str, recoverable: bool = False) -> BoardError:
        """The first failure stands, unless a later one needs a person and it does not."""
        if not self._failure or (self._failure.recoverable and not recoverable):
            self._failure = BoardError(cause, recoverable)
        return BoardError(cause, recoverable)

    def _raise_failure(self) -> None:
        if self._failure:
            raise BoardError(str(self._failure), self._failure.recoverable)
