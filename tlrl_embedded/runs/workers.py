"""The one pool of workers, and what keeps Ctrl-C from cutting work in half or leaving a worker behind."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def interrupt_postponed() -> Iterator[None]:
    """The first Ctrl-C or kill takes effect when the block ends; a second one, at once."""
    handlers = {n: handler for n in STOP_SIGNALS if callable(handler := signal.getsignal(n))}
    if threading.current_thread() is not threading.main_thread():  # No signal reaches another.
        handlers = {}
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


def _start_worker(parent: int, folder: Path) -> None:
    """It must not outlive a parent that was killed outright, nor serve one that has changed its folder."""
    os.chdir(folder)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def on_cores(
    jobs: Iterable[Callable[[], T]], releases_gil: bool, cores: int | None = None, ordered: bool = True
) -> Generator[T]:
    """The jobs' results. Closing the generator cancels the rest."""
    from joblib import Parallel, delayed  # It is slow to import, and one seed does not need it.

    # Threads start at once, but only a native loop runs in parallel on them.
    workers = (
        {"backend": "threading"}
        if releases_gil
        else {"initializer": _start_worker, "initargs": (os.getpid(), Path.cwd()), "max_nbytes": None}
    )
    return_as = "generator" if ordered else "generator_unordered"
    # joblib warns of jobs left undone, but Ctrl-C cancels them on purpose.
    warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")
    with Parallel(n_jobs=cores or -1, return_as=return_as, **workers) as parallel:
        with children_deaf_to_ctrl_c():
            results = parallel(delayed(job)() for job in jobs)
        with closing(results):
            yield from results


def core_count() -> int:
    from joblib import cpu_count

    return int(cpu_count())
