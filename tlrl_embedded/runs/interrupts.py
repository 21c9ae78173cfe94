"""Makes Ctrl-C and kills leave no work cut in half, and no worker behind."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def interrupt_postponed() -> Iterator[None]:
    """The first Ctrl-C or kill takes effect when the block ends; a second one, at once."""
    handlers = {n: handler for n in STOP_SIGNALS if callable(handler := signal.getsignal(n))}
    received = []

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def postpone(number: int, _: object) -> None:
        received.append(number)
        if number != signal.SIGHUP:  # A closing terminal sends two, and nobody is insisting.
            restore()

    try:
        for number in handlers:
            signal.signal(number, postpone)
        yield
    finally:
        restore()
    if received:
        signal.raise_signal(received[0])


@contextmanager
def children_deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal signals every process of a job. Those started in this block leave it to their parent."""
    from multiprocessing import resource_tracker

    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    try:
        resource_tracker.ensure_running()  # Starting it later would unblock SIGINT.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with interrupt_postponed():
            yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def exit_with_parent(parent: int) -> None:
    """Call in a worker, which would otherwise outlive a parent that was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
