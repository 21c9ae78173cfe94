"""The image that `tlrl flash` uploads, run instruction by instruction in simavr."""

import ctypes
import functools
import os
import platform
import shutil
import weakref
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_uint16, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from firmware_bridge import flashing

HARNESS = Path(__file__).with_name("avr_harness.c")
SIMAVR_HEADER = Path("/usr/include/simavr/sim_avr.h")
PACKAGES = f"gcc {flashing.DEBIAN_PACKAGES} libsimavr-dev libelf-dev"
BACKLOG = 4096
BOOT_US = 3000
BATTERY_INPUT = 5

SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "free": (None, []),
    "advance": (c_bool, [c_uint64]),
    "reset": (None, []),
    "hang": (None, [c_bool]),
    "write": (None, [c_char_p, c_size_t]),
    "read": (c_size_t, [c_char_p]),
    "set_inputs": (None, [c_uint32, c_uint32, c_uint16 * 8]),
    "set_stop_pin": (None, [c_bool]),
    "duty": (c_double, [c_int]),
    "servo_us": (c_int, []),
    "stack_bytes": (c_int, [c_int]),
}


def available() -> bool:
    """Whether the tools that AvrBoard needs are installed."""
    return flashing.can_build() and bool(shutil.which("gcc")) and SIMAVR_HEADER.exists()


@functools.cache
def _harness() -> ctypes.CDLL:
    def make(folder: Path) -> None:
        flashing.run_tool(
            ["gcc", "-O2", "-shared", "-fPIC", HARNESS, "-lsimavr", "-o", folder / "harness.so"],
            f"It needs `sudo apt install {PACKAGES}`",
        )

    folder = flashing.cached(f"simavr-{platform.machine()}", [HARNESS, SIMAVR_HEADER], make)
    library = ctypes.CDLL(str(folder / "harness.so"))
    library.harness_open.restype = c_void_p
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(library, f"harness_{name}")
        function.restype, function.argtypes = result, [c_void_p, *arguments]
    return library


class AvrBoard:
    """An EmulatedBoard that has just booted, without a bootloader. The first builds the image.

    Bytes take their time at 115200 baud, the encoders catch up with `set_inputs` at an edge every 30 us,
    and `duty` and `servo_us` are those of the last whole pulse at the pins. `image` is a .hex file to run
    in place of ours, such as a bootloader.
    """

    def __init__(self, board: str = "nano", image: Path | None = None) -> None:
        if not available():
            raise OSError(f"the AVR emulator needs `sudo apt install {PACKAGES}`")
        image = image or flashing.build(board)
        self._library = _harness()
        self._chip = self._library.harness_open(os.fsencode(image))
        if not self._chip:
            raise OSError(f"{image} is no Intel hex file that fits an ATmega328P")
        weakref.finalize(self, self._library.harness_free, self._chip).atexit = False
        self._channels = 5 if board == "uno" else 7
        self._buffer = ctypes.create_string_buffer(BACKLOG)
        self._closed = False
        self.advance(BOOT_US)

    def write(self, data: bytes) -> None:
        self._check_open()
        self._library.harness_write(self._chip, data, len(data))

    def read(self) -> bytes:
        self._check_open()
        return ctypes.string_at(self._buffer, self._library.harness_read(self._chip, self._buffer))

    def close(self) -> None:
        self._closed = True

    def set_inputs(self, left_ticks: int, right_ticks: int, analog: Sequence[int], battery: int) -> None:
        if len(analog) > self._channels:
            raise ValueError(f"this board has {self._channels} analog channels, not {len(analog)}")
        counts = [*analog, *[0] * (7 - len(analog))]
        counts.insert(BATTERY_INPUT, battery)
        if min(counts) < 0 or max(counts) > 0xFFFF:
            raise ValueError(f"analog inputs must be from 0 to 65535 counts, not {counts}")
        self._library.harness_set_inputs(self._chip, left_ticks, right_ticks, (c_uint16 * 8)(*counts))

    def set_stop_pin(self, pressed: bool) -> None:
        self._library.harness_set_stop_pin(self._chip, pressed)

    def advance(self, microseconds: int) -> None:
        if microseconds < 0:
            raise ValueError(f"time cannot go back by {-microseconds} us")
        if not self._library.harness_advance(self._chip, microseconds):
            raise OSError("the emulated chip has crashed")

    def reboot(self) -> None:
        self._library.harness_reset(self._chip)

    def hang(self, interrupts: bool = True) -> None:
        """Send the firmware into an endless loop, as a bug might."""
        self._library.harness_hang(self._chip, interrupts)

    def stack_bytes(self, static_bytes: int) -> int:
        """The deepest that the stack has been, given the size of the image's variables."""
        return int(self._library.harness_stack_bytes(self._chip, static_bytes))

    @property
    def duty(self) -> tuple[float, float]:
        return self._library.harness_duty(self._chip, 0), self._library.harness_duty(self._chip, 1)

    @property
    def servo_us(self) -> int:
        return int(self._library.harness_servo_us(self._chip))

    def _check_open(self) -> None:
        if self._closed:
            raise OSError("the emulated board is closed")
