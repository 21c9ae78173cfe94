"""A bad cable and a weak supply for an emulated board, seeded and in the board's own time."""

import math
import random
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from firmware_bridge.emulators import EmulatedBoard
from firmware_bridge.transport import Transport

BOOT_SECONDS = (1.4, 2.2)
UNPLUGGED_SECONDS = (0.5, 2.0)
MAX_DELAY = 10
SHORTEST_MEAN = 0.01
JUNK_BYTES = 32
STEP_US = 5000
# What a Linux terminal holds for a program that is not reading.
BACKLOG = 4096
RUNS = re.compile(rb"\0+|[^\0]+")


@dataclass(frozen=True)
class Faults:
    loss: float = 0
    """The chance that a frame, in either direction, is lost."""
    corruption: float = 0
    """The chance that one of its bits is flipped."""
    delay: float = 0
    """Seconds, each way."""
    reboot_every: float | None = None
    """The mean of the random seconds between reboots."""
    unplug_every: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, most in (("loss", 1), ("corruption", 1), ("delay", MAX_DELAY)):
            if not 0 <= (value := getattr(self, name)) <= most:
                raise ValueError(f"{name} must be from 0 to {most}, not {value}")
        for name in ("reboot_every", "unplug_every"):
            if (value := getattr(self, name)) is not None and not SHORTEST_MEAN <= value < math.inf:
                raise ValueError(f"{name} must be finite and at least {SHORTEST_MEAN} s, not {value}")


@dataclass
class Counts:
    lost: int = 0
    corrupted: int = 0
    reboots: int = 0
    unplugs: int = 0


class FaultyLink:
    """An EmulatedBoard behind a cable. `read`, `write` and `connect` raise OSError while it is unplugged.

    The board has its own supply, so it runs on while unplugged.
    """

    def __init__(self, board: EmulatedBoard, faults: Faults) -> None:
        self.counts = Counts()
        self._board = board
        self._faults = faults
        # Apart from the frames' generators, so that a seed gives the same events whatever the traffic.
        self._random = random.Random(faults.seed)
        self._to_board = _Wire(faults, self.counts, self._random.getrandbits(64))
        self._to_host = _Wire(faults, self.counts, self._random.getrandbits(64))
        self._unread = b""
        self._now_us = self._booted_at = self._plugged_at = 0
        self._reboot_at = self._next(faults.reboot_every)
        self._unplug_at = self._next(faults.unplug_every)

    def connect(self) -> Transport:
        """A handle that an unplug kills for good, as it does a port's. The board outlives its closing."""
        self.read()
        return _Handle(self)

    def reboot(self) -> None:
        """Reset the board, which prints junk and is then deaf and mute while it boots."""
        self.counts.reboots += 1
        self._board.reboot()
        self._booted_at = self._now_us + round(self._random.uniform(*BOOT_SECONDS) * 1e6)
        self._to_host.send(self._random.randbytes(JUNK_BYTES), self._now_us)

    def unplug(self, seconds: float) -> None:
        if not 0 < seconds < math.inf:
            raise ValueError(f"an unplug must last a positive, finite time, not {seconds} s")
        self.counts.unplugs += 1
        self._plugged_at = max(self._plugged_at, self._now_us + math.ceil(seconds * 1e6))
        self._to_board.in_flight.clear()
        self._to_host.in_flight.clear()
        self._unread = b""

    def read(self) -> bytes:
        self._check_plugged()
        self._carry()
        data, self._unread = self._unread, b""
        return data

    def write(self, data: bytes) -> None:
        self._check_plugged()
        self._to_board.send(data, self._now_us)
        self._carry()

    def close(self) -> None:
        self._board.close()

    def advance(self, microseconds: int) -> None:
        if microseconds < 0:
            raise ValueError(f"time cannot go back by {-microseconds} us")
        end = self._now_us + microseconds
        while self._now_us < end:
            until = int(
                min(end, self._now_us + STEP_US, self._to_board.due, self._reboot_at, self._unplug_at)
            )
            self._board.advance(until - self._now_us)
            self._now_us = until
            self._carry()
            if until == self._reboot_at:
                self.reboot()
                self._reboot_at = self._next(self._faults.reboot_every)
            if until == self._unplug_at:
                self.unplug(self._random.uniform(*UNPLUGGED_SECONDS))
                self._unplug_at = self._next(self._faults.unplug_every)

    def set_inputs(self, left_ticks: int, right_ticks: int, analog: Sequence[int], battery: int) -> None:
        self._board.set_inputs(left_ticks, right_ticks, analog, battery)

    def set_stop_pin(self, pressed: bool) -> None:
        self._board.set_stop_pin(pressed)

    @property
    def duty(self) -> tuple[float, float]:
        return self._board.duty

    @property
    def servo_us(self) -> int:
        return self._board.servo_us

    def _carry(self) -> None:
        booted, plugged = self._now_us >= self._booted_at, self._now_us >= self._plugged_at
        if (heard := self._to_board.receive(self._now_us)) and booted:
            self._board.write(heard)
        if (said := self._board.read()) and booted and plugged:
            self._to_host.send(said, self._now_us)
        if (arrived := self._to_host.receive(self._now_us)) and plugged:
            self._unread = (self._unread + arrived)[:BACKLOG]

    def _check_plugged(self) -> None:
        if self._now_us < self._plugged_at:
            raise OSError("the emulated board is unplugged")

    def _next(self, mean: float | None) -> float:
        return math.inf if mean is None else self._now_us + 1 + int(self._random.expovariate(1 / mean) * 1e6)


class _Wire:
    """One direction of the cable. A frame is what lies between zeros, in however many pieces it comes."""

    def __init__(self, faults: Faults, counts: Counts, seed: int) -> None:
        self.in_flight: deque[tuple[int, bytes]] = deque()
        self._faults = faults
        self._counts = counts
        self._random = random.Random(seed)
        self._in_frame = self._losing = False

    @property
    def due(self) -> float:
        return self.in_flight[0][0] if self.in_flight else math.inf

    def send(self, data: bytes, now_us: int) -> None:
        if self._faults.loss or self._faults.corruption:
            data = b"".join(map(self._damage, RUNS.findall(data)))
        self.in_flight.append((now_us + round(self._faults.delay * 1e6), data))

    def receive(self, now_us: int) -> bytes:
        data = b""
        while self.due <= now_us:
            data += self.in_flight.popleft()[1]
        return data

    def _damage(self, run: bytes) -> bytes:
        continues, self._in_frame = self._in_frame, run[0] != 0
        if not self._in_frame:
            return run
        if not continues:
            self._losing = self._random.random() < self._faults.loss
            self._counts.lost += self._losing
            if not self._losing and self._random.random() < self._faults.corruption:
                self._counts.corrupted += 1
                return (int.from_bytes(run) ^ 1 << self._random.randrange(8 * len(run))).to_bytes(len(run))
        return b"" if self._losing else run


class _Handle:
    def __init__(self, link: FaultyLink) -> None:
        self._link = link
        self._unplugs = link.counts.unplugs
        self._closed = False

    def read(self) -> bytes:
        self._check_alive()
        return self._link.read()

    def write(self, data: bytes) -> None:
        self._check_alive()
        self._link.write(data)

    def close(self) -> None:
        self._closed = True

    def _check_alive(self) -> None:
        if self._closed:
            raise OSError("the connection is closed")
        if self._link.counts.unplugs != self._unplugs:
            raise OSError("the emulated board was unplugged")
