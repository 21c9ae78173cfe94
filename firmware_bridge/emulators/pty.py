"""A pseudo-terminal, so that an emulated board can be opened like a serial port."""

import fcntl
import os
import termios
import tty
from contextlib import suppress
from typing import Self


class Pty:
    """The board's end of a port at `path`. Nothing blocks, whatever its clients do."""

    def __init__(self) -> None:
        # With the clients' end held open here, a read does not fail while there is no client.
        self._board_end, self._client_end = os.openpty()
        tty.setraw(self._client_end)
        os.set_blocking(self._board_end, False)
        self.path = os.ttyname(self._client_end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        os.close(self._board_end)
        os.close(self._client_end)

    def read(self) -> bytes:
        # A real port's exclusive mode ends with its holder. A pty's would outlive a client that is killed.
        fcntl.ioctl(self._client_end, termios.TIOCNXCL)
        try:
            return os.read(self._board_end, 4096)
        except BlockingIOError:
            return b""

    def write(self, data: bytes) -> None:
        """Like a UART, loses what the other end has no room for."""
        with suppress(BlockingIOError):
            os.write(self._board_end, data)
