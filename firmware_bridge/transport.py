"""Carries bytes to and from a board without ever blocking."""

import errno
import os
from typing import Protocol

import serial

CHUNK = 4096
MAX_CHUNKS = 256

ADVICE: dict[int | None, str] = {
    None: "it is not a serial port",
    errno.ENOENT: "it does not exist. Plug the board in, and look for its name in /dev/serial/by-id",
    errno.EACCES: "permission denied. Run `sudo usermod -aG dialout $USER`, then log in again",
    errno.EAGAIN: "another program holds it. Close that one first",
    errno.EBUSY: "it is busy. Close any serial monitor, and stop ModemManager or brltty",
}


class Transport(Protocol):
    """A byte stream. `read` and `write` raise OSError once it is lost."""

    def read(self) -> bytes:
        """All that has arrived, which may be nothing."""

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


class SerialTransport:
    """A serial port or a pty, locked against other users of this class."""

    def __init__(self, port: str, baud: int = 115200) -> None:
        try:
            self._serial = serial.Serial(port, baud, timeout=0, exclusive=True)
        except serial.SerialException as error:
            raise OSError(f"cannot open {port}: {ADVICE.get(error.errno, error)}") from error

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
            raise OSError(f"{self._serial.port} has stopped taking bytes")

    def close(self) -> None:
        self._serial.close()
