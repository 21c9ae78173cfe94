"""Starts a command so that Ctrl-C ends it cleanly at any moment. It imports nothing that takes time."""

import io
import signal
import sys
import time
from importlib import import_module
from types import FrameType

INTERRUPTED = 130
_RETRY_SECONDS, _PATIENCE_SECONDS = 0.01, 3.0


def launch(module: str, command: str) -> None:
    """A kill or a closed terminal acts like Ctrl-C: the motors stop and the work is saved."""
    numbers = [
        number
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN
    ]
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
            signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)


class _Interrupter:
    """Lets an import finish first: an extension that is cut short crashes, or swallows the interrupt."""

    def __init__(self) -> None:
        self._deadline: float | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self._deadline = self._deadline or time.monotonic() + _PATIENCE_SECONDS
        if _importing(frame) and time.monotonic() < self._deadline:
            signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(number))
            signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
            return
        self._deadline = None
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt


def _importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
