"""Serves an emulated board on a serial port, in real time."""

import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from firmware_bridge.emulators import EmulatedBoard
from firmware_bridge.emulators.pty import Pty

PERIOD = 0.002


class Server:
    """While entered, `path` is a link to the board's pty, by default in a temporary folder.

    Like one in /dev/serial/by-id, it goes when the board is unplugged, and returns leading to a new pty.
    """

    path: str

    def __init__(self, board: EmulatedBoard, path: str | Path | None = None) -> None:
        self._board = board
        self._wanted = path
        self._pty: Pty | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.path = str(self._wanted or Path(stack.enter_context(tempfile.TemporaryDirectory()), "board"))
            self._plug()
            stack.callback(self._unplug)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def serve(self, advance_to: Callable[[float], None], stopped: Callable[[], bool] = lambda: False) -> None:
        """`advance_to` moves the board, and any world around it, to so many seconds after this call."""
        start = time.monotonic()
        while not stopped():
            advance_to(time.monotonic() - start)
            self.exchange()
            time.sleep(PERIOD)

    def exchange(self) -> None:
        """Pass on the bytes that wait at either end."""
        try:
            if self._pty:
                self._board.write(self._pty.read())
            said = self._board.read()
        except OSError:
            self._unplug()
        else:
            (self._pty or self._plug()).write(said)

    def _plug(self) -> Pty:
        pty = Pty()
        try:
            Path(self.path).symlink_to(pty.path)
        except OSError as error:
            pty.close()
            raise OSError(f"cannot put the port at {self.path}: {error.strerror}") from error
        self._pty = pty
        return pty

    def _unplug(self) -> None:
        if self._pty:
            Path(self.path).unlink(missing_ok=True)
            self._pty.close()
            self._pty = None
