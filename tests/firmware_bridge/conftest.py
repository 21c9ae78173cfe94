import math

import pytest

from firmware_bridge import Config
from firmware_bridge.emulators.virtual_board import VirtualBoard


class Bench:
    """The real firmware on two motors, in virtual time."""

    def __init__(self, top_speed=2450, dead_band=0.12, lag=0.06, step_us=1000):
        self.pins = VirtualBoard()
        self.top_speed, self.dead_band, self.lag, self.step_us = top_speed, dead_band, lag, step_us
        self.speeds = [0.0, 0.0]
        self.ticks = [0.0, 0.0]
        self.microseconds = 0

    def now(self):
        return self.microseconds / 1e6

    def wait_until(self, deadline):
        while (step := min(self.step_us, round(deadline * 1e6) - self.microseconds)) > 0:
            self.pins.set_inputs(*map(math.floor, self.ticks), [], 0)
            self.pins.advance(step)
            self.microseconds += step
            for side, duty in enumerate(self.pins.duty):
                share = max(0, abs(duty) - self.dead_band) / (1 - self.dead_band)
                steady = math.copysign(self.top_speed * share, duty)
                change = (steady - self.speeds[side]) * -math.expm1(-step / 1e6 / self.lag)
                self.ticks[side] += steady * step / 1e6 - change * self.lag
                self.speeds[side] += change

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
    return Config(top_speed=2450, dead_band=1200, lag_ms=60, max_speed=1750)
