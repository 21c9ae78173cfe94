"""Starts a command so that Ctrl-C ends it cleanly at any moment. It imports nothing that takes time."""

import io
import signal
import sys
from importlib import import_module
from types import FrameType

INTERRUPTED = 130
_RETRY_SECONDS = 0.005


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
    """Lets an import finish first: an extension that is cut short crashes, or swallows the interrupt.

    A second signal does not wait.
    """

    def __init__(self) -> None:
        self._waiting: int | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self._waiting is None and _importing(frame):
            self._waiting = number
            signal.signal(signal.SIGALRM, self._retry)
            signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS, _RETRY_SECONDS)
            return
        self._waiting = None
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
