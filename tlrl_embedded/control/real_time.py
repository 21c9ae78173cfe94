"""Clocks in real time. The loop's own keeps other programs, paging and garbage from delaying a tick."""

import ctypes
import gc
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tlrl_embedded.model.protocols import Clock


class RealClock:
    def now(self) -> float:
        return time.monotonic()

    def wait_until(self, deadline: float) -> None:
        time.sleep(max(0.0, deadline - time.monotonic()))


# Below the kernel's interrupt threads, at 50, which carry the serial bytes and the frames.
PRIORITY = 40
MCL_CURRENT, MCL_ONFAULT = 1, 4
# Garbage is collected in a wait at least this long, or in any wait once it is this many times overdue.
SPARE_SECONDS, OVERDUE = 0.003, 50
# After a sleep the caches are cold, and the same work takes several times as long.
WAKE_AHEAD_SECONDS = 0.0005
CATCH_UP_SECONDS = 0.1


class RealTime(RealClock):
    """The control loop's own clock. Only the thread that is `ticking` may wait on it."""

    def __init__(self, catch_up: Callable[[], None] | None = None) -> None:
        """`catch_up` does a tick's backlog just before its deadline, and the clock then stays awake."""
        self._catch_up = catch_up
        self.granted = {"priority": False, "locked_memory": False}
        """What the system allowed in the latest episode."""

    @contextmanager
    def ticking(self) -> Iterator[None]:
        with ExitStack() as undo:
            _hold_collector(undo)
            if sys.platform == "linux":
                self.granted = {"locked_memory": _lock_memory(undo), "priority": _raise_priority(undo)}
            yield

    def wait_until(self, deadline: float) -> None:
        counts, thresholds = gc.get_count(), gc.get_threshold()
        if counts[0] > thresholds[0] * (1 if deadline - self.now() > SPARE_SECONDS else OVERDUE):
            gc.collect(max(age for age in range(3) if counts[age] > thresholds[age]))
        if self._catch_up is None or deadline - self.now() < WAKE_AHEAD_SECONDS:
            super().wait_until(deadline)
            return
        super().wait_until(deadline - WAKE_AHEAD_SECONDS)
        self._catch_up()
        while self.now() < deadline:
            pass


def outrank_other_programs() -> None:
    """For the rest of the calling thread's life, if allowed. It must sleep for much of that.

    A thread that is put aside while it holds the interpreter's lock keeps the loop waiting too.
    """
    if sys.platform == "linux":
        _schedule_first(PRIORITY - 1)


def _hold_collector(undo: ExitStack) -> None:
    """With all that is older frozen, even a full collection walks only what the episode has made."""
    if gc.isenabled():
        gc.disable()
        undo.callback(gc.enable)
    gc.collect()
    gc.freeze()
    undo.callback(gc.unfreeze)


def _lock_memory(undo: ExitStack) -> bool:
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):  # glibc keeps what has been freed, and that need not be locked.
        libc.malloc_trim(0)
    undo.callback(libc.munlockall)
    # Without ONFAULT this would commit every page of the learner's tables, which are mostly never visited.
    # With MCL_FUTURE, an allocation past the user's limit would fail in mid-episode.
    return bool(libc.mlockall(MCL_CURRENT | MCL_ONFAULT) == 0)


def _raise_priority(undo: ExitStack) -> bool:
    # Once set, only root may clear this flag.
    policy, before = os.sched_getscheduler(0) | os.SCHED_RESET_ON_FORK, os.sched_getparam(0)
    if granted := _schedule_first(PRIORITY):
        undo.callback(os.sched_setscheduler, 0, policy, before)
    return granted


def _schedule_first(priority: int) -> bool:
    """For the calling thread alone: a thread or a process that it starts gets the ordinary policy."""
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(priority))
    except PermissionError:
        return False
    return True


class PacedClock:
    """Slows a virtual clock to real time, for a person who is watching."""

    def __init__(self, clock: Clock) -> None:
        self.now = clock.now
        self._clock = clock
        self._due = time.monotonic()

    def wait_until(self, deadline: float) -> None:
        seconds = max(0.0, deadline - self._clock.now())
        self._clock.wait_until(deadline)
        self._due = max(self._due + seconds, time.monotonic() - CATCH_UP_SECONDS)
        RealClock().wait_until(self._due)
