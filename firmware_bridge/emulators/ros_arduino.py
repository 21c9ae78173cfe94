"""A model of the ROSArduinoBridge firmware, quirks included."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

FRAME_US = 33_000
AUTO_STOP_US = 2_000_000
FULL_PWM = 255
BATTERY_PIN = 7
LEADING_NUMBER = re.compile(rb"\s*([-+]?\d+)")


def _signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def _argument(text: bytes) -> int:
    """As an AVR's `atoi` reads it: up to the first stray character, into 16 bits."""
    found = LEADING_NUMBER.match(text)
    return _signed(int(found[1]), 16) if found else 0


@dataclass
class _Wheel:
    count: int
    """At the last frame."""
    target: int = 0
    travel: int = 0
    pwm: int = 0

    def regulate(self, count: int) -> None:
        """The stock gains. Rounding toward zero leaves errors of up to 2 ticks a frame uncorrected."""
        travel = count - self.count
        change = int((20 * (self.target - travel) - 12 * (travel - self.travel)) / 50)
        self.count, self.travel = count, travel
        self.pwm = max(-FULL_PWM, min(self.pwm + change, FULL_PWM))


class RosArduino:
    """An EmulatedBoard. The battery's divider is on A7.

    `servos` picks the build: "none", "listed" (USE_SERVOS) or "attached" (USE_SERVOS2, where `j` comes
    first). It models one servo, and only the commands that the driver sends.
    """

    def __init__(self, servos: Literal["none", "listed", "attached"] = "none") -> None:
        self._servos = servos
        self._plugged = True
        self._ticks = (0, 0)
        self._analog: dict[int, int] = {}
        self._microseconds = 0
        self._output = b""
        self.reboot()

    def reboot(self) -> None:
        self._commanded_at = self._microseconds
        self._frame_at = self._microseconds + FRAME_US
        self._zero = self._ticks
        self._unfinished = b""
        self._attached = self._servos == "listed"
        self._degrees = self._target_degrees = 90
        self._halt()

    def write(self, data: bytes) -> None:
        self._check_cable()
        *commands, self._unfinished = (self._unfinished + data).split(b"\r")
        for text in commands:
            # The last letter before a space is the command, and spaces after the second are skipped.
            letters, first, second, *_ = (*text.split(b" ", 2), b"", b"")
            reply = self._obey(letters[-1:], _argument(first), _argument(second.replace(b" ", b"")))
            self._output = (self._output + f"{reply}\r\n".encode())[:4096]

    def read(self) -> bytes:
        self._check_cable()
        output, self._output = self._output, b""
        return output

    def close(self) -> None:
        self._plugged = False

    def set_inputs(self, left_ticks: int, right_ticks: int, analog: Sequence[int], battery: int) -> None:
        self._ticks = left_ticks, right_ticks
        self._analog = {**dict(enumerate(analog)), BATTERY_PIN: battery}

    def set_stop_pin(self, pressed: bool) -> None:
        if pressed:
            raise ValueError("ROSArduinoBridge has no stop pin")

    def advance(self, microseconds: int) -> None:
        steps = (self._microseconds + microseconds) // 1000 - self._microseconds // 1000
        self._degrees += max(-steps, min(self._target_degrees - self._degrees, steps))
        self._microseconds += microseconds
        if self._microseconds - self._commanded_at > AUTO_STOP_US:
            self._halt()
        while self._microseconds > self._frame_at:
            self._frame_at += FRAME_US
            for wheel, count in zip(self._wheels, self._counts(), strict=True):
                if self._moving:
                    wheel.regulate(count)
                else:
                    wheel.count = count

    @property
    def duty(self) -> tuple[float, float]:
        return self._wheels[0].pwm / FULL_PWM, self._wheels[1].pwm / FULL_PWM

    @property
    def servo_us(self) -> int:
        return 544 + max(0, min(self._degrees, 180)) * 1856 // 180 if self._attached else 0

    def _obey(self, letter: bytes, first: int, second: int) -> str:
        match letter:
            case b"a":
                return str(self._analog.get(first, 0))
            case b"b":
                return " 57600" if self._servos == "attached" else "57600"
            case b"e":
                return " ".join(str(_signed(count, 32)) for count in self._counts())
            case b"m":
                self._commanded_at = self._microseconds
                self._moving = bool(first or second)
                if not self._moving:
                    self._halt()
                self._wheels[0].target, self._wheels[1].target = first, second
            case b"j" if self._servos == "attached":
                self._attached = True
            case b"s" if self._servos != "none":
                if self._attached:
                    self._target_degrees = second
            case b"t" if self._servos != "none":
                return str(self._degrees if self._attached else 0)
            case _:
                return "Invalid Command"
        return "OK"

    def _counts(self) -> list[int]:
        return [ticks - zero for ticks, zero in zip(self._ticks, self._zero, strict=True)]

    def _halt(self) -> None:
        self._moving = False
        self._wheels = [_Wheel(count) for count in self._counts()]

    def _check_cable(self) -> None:
        if not self._plugged:
            raise OSError("the emulated board is unplugged")
