"""Carries bytes to and from a board without ever blocking."""

import errno
import fcntl
import os
import termios
from contextlib import suppress
from typing import NamedTuple, Protocol

import serial
from serial.tools import list_ports

from firmware_bridge import diagnosis
from firmware_bridge.messages import BAUD

CHUNK = 4096
MAX_CHUNKS = 256


class Transport(Protocol):
    """A byte stream. `read` and `write` raise OSError once it is lost."""

    def read(self) -> bytes:
        """All that has arrived, which may be nothing."""

    def write(self, data: bytes) -> None: ...

    def close(self) -> None:
        """Never raises."""


class UsbPort(NamedTuple):
    device: str
    usb_id: str
    """Vendor and product, as `lsusb` prints them."""
    serial_number: str | None
    socket: str | None


def usb_ports() -> list[UsbPort]:
    """The USB serial ports that the system lists. None is opened."""
    try:
        listed = sorted(list_ports.comports())
    except TypeError as error:
        # pyserial trips over a device that vanishes while it reads its IDs.
        raise OSError("a USB device was unplugged while the ports were listed: try again") from error
    return [
        UsbPort(p.device, f"{p.vid:04x}:{p.pid:04x}", p.serial_number, p.location) for p in listed if p.vid
    ]


class SerialTransport:
    """A serial port or a pty, held by this program alone."""

    def __init__(self, port: str, baud: int = BAUD) -> None:
        self._stalled = False
        try:
            self._serial = serial.Serial(port, baud, timeout=0, exclusive=True)
        except OSError as error:
            raise diagnosis.cannot_open(port, error.errno) from error
        except termios.error as error:
            raise diagnosis.cannot_open(port, error.args[0]) from error
        try:
            # pyserial's lock binds only those who ask for it. This one refuses any later open but root's.
            fcntl.ioctl(self._serial, termios.TIOCEXCL)
            if diagnosis.holders(port):
                raise diagnosis.cannot_open(port, errno.EBUSY)
        except OSError:
            self.close()
            raise
        # An FTDI chip otherwise holds bytes back for 16 ms. Ptys and many drivers have no such setting.
        with suppress(ValueError, NotImplementedError):
            self._serial.set_low_latency_mode(True)

    def read(self) -> bytes:
        # A backlog comes out a chunk at a time, and the newest bytes are at its end.
        chunks: list[bytes] = []
        while len(chunks) < MAX_CHUNKS and (chunk := self._serial.read(CHUNK)):
            chunks.append(chunk)
        return b"".join(chunks)

    def write(self, data: bytes) -> None:
        # pyserial's own non-blocking write spins for as long as the port's buffer is full.
        try:
            written = os.write(self._serial.fileno(), data)
        except BlockingIOError:
            written = 0
        if written < len(data):
            self._stalled = True
            raise OSError(f"{self._serial.port} has stopped taking bytes")

    def close(self) -> None:
        # An unplugged port refuses these calls, with either kind of error.
        with suppress(OSError, termios.error):
            if self._stalled:
                # Or closing would wait up to 30 s for stale commands to leave.
                self._serial.reset_output_buffer()
            fcntl.ioctl(self._serial, termios.TIOCNXCL)
        self._serial.close()
