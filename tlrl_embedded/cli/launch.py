"""Starts a command so that Ctrl-C ends it cleanly at any moment. It imports nothing that takes time."""

import errno
import io
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any, TextIO

INTERRUPTED = 130
_RETRY_SECONDS = 0.005


def launch(module: str, command: str) -> None:
    """A kill or a closed terminal acts like Ctrl-C: the motors stop and the work is saved."""
    numbers = [
        number
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN
    ]
    sys.stdout, sys.stderr = _outliving_terminal(sys.stdout), _outliving_terminal(sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")  # A file's name is printed as the bytes it has.
    try:
        try:
            interrupter = _Interrupter()
            for number in numbers:
                signal.signal(number, interrupter)
            getattr(import_module(module), command)()
        finally:
            # The work is done. Python is left to tidy up, unless a second signal insists.
            for number in numbers:
                signal.signal(number, lambda number, _: signal.signal(number, signal.SIG_DFL))
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)


def _outliving_terminal(stream: TextIO) -> TextIO:
    if stream is None or not stream.isatty():
        return stream
    terminal = io.BufferedWriter(_Terminal(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(terminal, stream.encoding, stream.errors, line_buffering=True)


class _Terminal(io.FileIO):
    """Drops what is written after it has closed, since the error would cut short the saving."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return len(data)


class _Interrupter:
    """Lets an import finish first: an extension that is cut short crashes, or swallows the interrupt.

    A second signal does not wait, unless it is a hangup: the shell and the kernel each send one.
    """

    def __init__(self) -> None:
        self._waiting: int | None = None
        self._hung_up = False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        stopping = self._hung_up or isinstance(sys.exception(), KeyboardInterrupt)
        if number == signal.SIGHUP and stopping:
            return
        if self._waiting is None and _importing(frame):
            self._waiting = number
            signal.signal(signal.SIGALRM, self._retry)
            signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS, _RETRY_SECONDS)
            return
        self._waiting, self._hung_up = None, number == signal.SIGHUP
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt

    def _retry(self, _: int, frame: FrameType | None) -> None:
        if self._waiting is not None and not _importing(frame):
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.raise_signal(self._waiting)  # By now another handler may be postponing it.


def _importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
