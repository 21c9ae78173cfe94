"""Stands between the control loop and any backend: the stop is enforced here, where nothing can go round."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tlrl_embedded.control.clock import RealClock
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.model.protocols import Clock, Robot
from tlrl_embedded.model.values import Command, Reading
from tlrl_embedded.runs.backends import Backend, Rig
from tlrl_embedded.runs.dashboard.controls import Controls
from tlrl_embedded.runs.health import LinkTotals

CATCH_UP_SECONDS = 0.1


class OverruledError(Exception):
    """A person has cut the primitive short, and the motors have stopped."""


class GuardedRobot:
    def __init__(self, robot: Robot, controls: Controls) -> None:
        self._robot, self._controls = robot, controls
        self.heeds_keys = False
        """Whether a command passes only while `key` is the one that is held."""
        self.key: int | None = None

    def read(self) -> Reading:
        return self._robot.read()

    def send(self, command: Command) -> Command:
        if self._controls.stopped or (self.heeds_keys and self._controls.held != self.key):
            self._robot.stop()
            raise OverruledError
        return self._robot.send(command)

    def stop(self) -> None:
        self._robot.stop()

    def recover(self) -> None:
        self._robot.recover()


class PacedClock:
    """Slows a virtual clock to real time."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._due = time.monotonic()

    def now(self) -> float:
        return self._clock.now()

    def wait_until(self, deadline: float) -> None:
        seconds = max(0.0, deadline - self._clock.now())
        self._clock.wait_until(deadline)
        self._due = max(self._due + seconds, time.monotonic() - CATCH_UP_SECONDS)
        RealClock().wait_until(self._due)


class GuardedBackend(Backend):
    def __init__(self, backend: Backend, controls: Controls) -> None:
        self.firmware = backend.firmware
        self._backend, self._controls = backend, controls
        self._latencies = Latencies(in_real_time=False)
        self.link = LinkTotals()

    @contextmanager
    def rig(self, random: np.random.Generator) -> Iterator[Rig]:
        with self._backend.rig(random) as rig:
            self.link.follow(rig.robot)
            yield rig._replace(
                robot=GuardedRobot(rig.robot, self._controls),
                clock=rig.clock if isinstance(rig.clock, RealClock) else PacedClock(rig.clock),
                latencies=rig.latencies or self._latencies,
            )

    def health(self) -> dict[str, Any]:
        return self._backend.health()

    def unreported_health(self) -> dict[str, Any]:
        """What a simulated run's summary leaves out, and the page shows all the same."""
        return {"latency_ms": self._latencies.in_milliseconds(), "link": self.link.totals()}
