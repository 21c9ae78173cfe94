import threading

import pytest

from firmware_bridge import Config
from firmware_bridge.emulators.server import Server
from firmware_bridge.emulators.stand import Stand
from firmware_bridge.emulators.virtual_board import VirtualBoard

CONFIG = Config(top_speed=2450, dead_band=1200, lag_ms=60, max_speed=1750)


class Bench(Stand):
    """The real firmware on two motors, in virtual time."""

    def __init__(self, top_speed=2450, dead_band=0.12, lag=0.06, step_us=1000):
        super().__init__(VirtualBoard(), CONFIG)
        self.top_speed, self.dead_band, self.lag, self.step_us = top_speed, dead_band, lag, step_us

    def wait(self, seconds):
        self.wait_until(self.now() + seconds)


@pytest.fixture
def make_bench():
    return Bench


@pytest.fixture
def bench():
    return Bench()


@pytest.fixture
def config():
    return CONFIG


@pytest.fixture
def served_port(config):
    """The path of a virtual board that runs in real time."""
    stand, done = Stand(VirtualBoard(), config), threading.Event()
    with Server(stand.pins) as server:
        serving = threading.Thread(target=server.serve, args=(stand.wait_until, done.is_set))
        serving.start()
        yield server.path
        done.set()
        serving.join()
