import gc
import mmap
import os
import re
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tlrl_embedded.control.real_time import RealTime

linux = pytest.mark.skipif(sys.platform != "linux", reason="the privileges are Linux's")


def policy():
    return os.sched_getscheduler(0) & ~os.SCHED_RESET_ON_FORK


def kibibytes(name):
    return int(re.search(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


class Cycle:
    def __init__(self):
        self.itself = self


@linux
def test_only_the_ticking_thread_has_the_priority_and_only_while_ticking():
    clock, before = RealTime(), policy()
    with ThreadPoolExecutor(1) as older, ThreadPoolExecutor(1) as newer:
        older.submit(policy).result()
        with clock.ticking():
            if not clock.granted["priority"]:
                pytest.skip("needs the right to SCHED_FIFO")
            assert policy() == os.SCHED_FIFO
            assert older.submit(policy).result() == newer.submit(policy).result() == os.SCHED_OTHER
    assert policy() == before


def test_it_catches_up_once_before_a_deadline_and_not_when_it_is_already_late():
    caught_up = []
    clock = RealTime(lambda: caught_up.append(clock.now()))
    deadline = clock.now() + 0.3
    clock.wait_until(deadline)
    assert clock.now() >= deadline
    clock.wait_until(deadline)
    assert len(caught_up) == 1
    assert caught_up[0] > deadline - 0.001


@linux
def test_a_refused_priority_is_reported_and_stops_nothing(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    clock = RealTime()
    with clock.ticking():
        assert not clock.granted["priority"]


@linux
def test_locking_memory_commits_no_unvisited_table():
    clock, resident = RealTime(), kibibytes("VmRSS")
    with mmap.mmap(-1, 2**28, access=mmap.ACCESS_COPY), clock.ticking():
        if not clock.granted["locked_memory"]:
            pytest.skip("needs the right to lock memory")
        assert kibibytes("VmLck") > 2**18
        assert kibibytes("VmRSS") - resident < 2**15
    assert kibibytes("VmLck") == 0


@pytest.mark.parametrize(("spare", "most"), [(1.0, 5000), (0.0, 110_000)])
def test_garbage_is_collected_between_ticks_alone_and_does_not_pile_up(monkeypatch, spare, most):
    monkeypatch.setattr("time.sleep", lambda _: None)
    clock, alive = RealTime(), weakref.WeakSet()
    with clock.ticking():
        for _ in range(150):
            before = gc.get_stats()
            for _ in range(1000):
                alive.add(Cycle())
            assert gc.get_stats() == before
            clock.wait_until(clock.now() + spare)
            assert len(alive) < most
    assert gc.isenabled()
    assert not gc.get_freeze_count()
