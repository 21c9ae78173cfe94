"""A model of the ROSArduinoBridge firmware, quirks included. It was compared with the firmware in simavr."""

import re
from collections.abc import Sequence
from typing import Literal

from firmware_bridge.ros_arduino.regulator import FULL_PWM, Regulator

FRAME_US = 33_000
AUTO_STOP_US = 2_000_000
BATTERY_PIN = 7
# Where the Servo library holds a servo until the firmware first moves it.
FIRST_PULSE_US, FIRST_DEGREES = 1500, 93
LEADING_NUMBER = re.compile(rb"\s*([-+]?\d+)")


def _signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def _argument(text: bytes) -> int:
    """As an AVR's `atoi` reads it: up to the first stray character, into 16 bits."""
    found = LEADING_NUMBER.match(text)
    return _signed(int(found[1]), 16) if found else 0


class RosArduino:
    """An EmulatedBoard. The battery's divider is on A7.

    `servos` picks the build: "none", "listed" (USE_SERVOS) or "attached" (USE_SERVOS2, where `j` comes
    first). It models one servo, and only the commands that the driver sends. Without `base` (USE_BASE) it has
    no motors or encoders. Without `forward_pwm` it is an Uno whose servos have taken the timer of the stock
    L298 pins, so a wheel that is driven forward has no power or full power.
    """

    def __init__(
        self,
        servos: Literal["none", "listed", "attached"] = "none",
        base: bool = True,
        forward_pwm: bool = True,
    ) -> None:
        self._servos, self._base, self._forward_pwm = servos, base, forward_pwm
        self._plugged = True
        self._ticks = (0, 0)
        self._analog: dict[int, int] = {}
        self._microseconds = 0
        self._output = b""
        self._wheels: list[Regulator] = []
        self.reboot()

    def reboot(self) -> None:
        self._commanded_at = self._microseconds
        self._frame_at = self._microseconds + FRAME_US
        self._zero = self._ticks
        self._unfinished = b""
        self._attached = self._servos == "listed"
        self._degrees = self._target_degrees = 90
        self._swept = False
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
        sweep = max(-steps, min(self._target_degrees - self._degrees, steps))
        self._degrees += sweep
        self._swept |= sweep != 0
        self._microseconds += microseconds
        while self._microseconds > self._frame_at:
            self._check_auto_stop(self._frame_at)
            self._frame_at += FRAME_US
            if self._moving:
                for wheel, count in zip(self._wheels, self._counts(), strict=True):
                    wheel.run_frame(count)
                self._pwm = [wheel.pwm for wheel in self._wheels]
            elif any(wheel.speed for wheel in self._wheels):
                # So after the auto-stop, wheels that were not counting resume at the power that they had.
                self._halt()
        self._check_auto_stop(self._microseconds)

    @property
    def duty(self) -> tuple[float, float]:
        left, right = (0 if 0 < pwm < FULL_PWM and not self._forward_pwm else pwm for pwm in self._pwm)
        return left / FULL_PWM, right / FULL_PWM

    @property
    def servo_us(self) -> int:
        if not self._attached:
            return 0
        return 544 + max(0, min(self._degrees, 180)) * 1856 // 180 if self._swept else FIRST_PULSE_US

    def _obey(self, letter: bytes, first: int, second: int) -> str:
        match letter:
            case b"a":
                return str(self._analog.get(first, 0))
            case b"b":
                return " 57600" if self._servos == "attached" else "57600"
            case b"e" if self._base:
                return " ".join(str(_signed(count, 32)) for count in self._counts())
            case b"m" if self._base:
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
                if self._servos == "listed" and not self._swept:
                    return str(FIRST_DEGREES)
                return str(self._degrees)
            case _:
                return "Invalid Command"
        return "OK"

    def _counts(self) -> list[int]:
        return [ticks - zero for ticks, zero in zip(self._ticks, self._zero, strict=True)]

    def _check_auto_stop(self, microseconds: int) -> None:
        if microseconds - self._commanded_at > AUTO_STOP_US:
            self._moving, self._pwm = False, [0, 0]

    def _halt(self) -> None:
        self._moving, self._pwm = False, [0, 0]
        self._wheels = [Regulator(count) for count in self._counts()]

    def _check_cable(self) -> None:
        if not self._plugged:
            raise OSError("the emulated board is unplugged")
