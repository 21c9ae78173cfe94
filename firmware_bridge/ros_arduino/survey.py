"""Reads every sensor through replies that carry no label and no checksum. There is no I/O here.

A survey asks all its questions, then the baud rate once for each attempt so far, then all its questions
again. Its answer counts only if every line has the right shape in the right place and the two halves agree.
So a lost line shifts no answer to another question, and a late answer does not pass for a fresh one.
"""

from collections import deque
from dataclasses import dataclass

from firmware_bridge.ros_arduino import wire

ADC_FULL_SCALE = 1023
ADC_AGREEMENT = 48
SERVO_AGREEMENT = 20
HALVES_APART_SECONDS = 0.02


@dataclass(frozen=True)
class Pins:
    """What is wired to the board, beside the motors and encoders."""

    analog: tuple[int, ...] = ()
    servo: int | None = None


@dataclass(frozen=True)
class Sample:
    left: int
    """The encoder's count since the board booted."""
    right: int
    analog: tuple[int, ...]
    servo_degrees: int | None


class Survey:
    def __init__(self, pins: Pins, baud: int, top_speed: float) -> None:
        self._pins = pins
        self._marker = (baud,)
        self._questions = wire.ASK_ENCODERS + b"".join(wire.command("a", pin) for pin in pins.analog)
        self._tolerances = [1 + top_speed * HALVES_APART_SECONDS] * 2 + [ADC_AGREEMENT] * len(pins.analog)
        if pins.servo is not None:
            self._questions += wire.command("t", pins.servo)
            self._tolerances.append(SERVO_AGREEMENT)
        self._half = len(self._tolerances) - 1
        self._replies: deque[tuple[int, ...]] = deque(maxlen=0)

    def ask(self, attempt: int) -> bytes:
        """The bytes to send. From now on only the answer to this attempt, counted from 1, is taken."""
        self._replies = deque(maxlen=2 * self._half + attempt)
        return self._questions + wire.ASK_BAUD * attempt + self._questions

    def take(self, line: bytes) -> Sample | None:
        """The sample, if this line completes a sound answer."""
        self._replies.append(wire.numbers(line))
        replies, half = list(self._replies), self._half
        if len(replies) != self._replies.maxlen or set(replies[half:-half]) != {self._marker}:
            return None
        first, second = _values(replies[:half]), _values(replies[-half:])
        if not (first and second):
            return None
        if any(abs(a - b) > most for a, b, most in zip(first, second, self._tolerances, strict=True)):
            return None
        left, right, *rest = second
        servo_degrees = None if self._pins.servo is None else rest.pop()
        return Sample(left, right, tuple(rest), servo_degrees)


def _values(replies: list[tuple[int, ...]]) -> list[int]:
    """One half's numbers; none unless it is a pair of counts and then single small numbers."""
    counts, *others = replies
    if len(counts) != 2 or any(len(reply) != 1 or not 0 <= reply[0] <= ADC_FULL_SCALE for reply in others):
        return []
    return [*counts, *(value for (value,) in others)]
