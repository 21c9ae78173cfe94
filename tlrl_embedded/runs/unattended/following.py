"""The second robot's life: follow for as long as it is left to, minding its battery and its wheels."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from tlrl_embedded.learning.predictor import FEATURES, Predictor
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.runs.backends import Backend, Rig, open_hardware
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.environments.robot import RobotEnvironment
from tlrl_embedded.tasks.follower import Follower
from tlrl_embedded.tasks.manoeuvres import Manoeuvre
from tlrl_embedded.tasks.task import Task

NO_PREDICTOR = Predictor([[0.0] * FEATURES] * 3)


class Following:
    """One Follower, whose odometry goes on through pauses, escapes and faults."""

    def __init__(
        self, profile: Profile, backend: Backend, conditions: Conditions, random: np.random.Generator
    ) -> None:
        task, reporter = _task_of(Follower(profile, Noise(random))), conditions.reporter
        self._random = random
        self._environment = RobotEnvironment(
            task, backend, profile, NO_PREDICTOR, rearm=conditions.rearm, recovering=reporter.recovering
        )
        self._caretaker = self._environment.leave_unattended(reporter.notice)
        self.health = self._environment.health

    def ticks(self, rig: Rig) -> Generator[None]:
        """Yields after each tick of the control loop, without end. Closing it stops the motors."""
        while True:
            for chore in self._caretaker.mend(self._random):
                yield from self._environment.ticks_of(chore, rig)
            yield from self._environment.ticks_of(self._caretaker.chore(self._follow, math.inf), rig)

    def _follow(self, task: Task) -> Manoeuvre:
        while not self._environment.supervisor.battery.low:
            yield task.command(0)


def _task_of(follower: Follower) -> type[Task]:
    class FollowerTask(Task):
        axes = layers = ()

        def sense(self, reading: Reading, sighting: Sighting) -> None:
            super().sense(reading, sighting)
            self._command = follower.command(reading, sighting)

        def command(self, action: int) -> Command:
            return self._command

        def observe(self) -> Sequence[float]:
            return ()

        def judge(self) -> tuple[float, bool]:
            return 0.0, False

    return FollowerTask


def follow(profile: Profile, conditions: Conditions, seconds: float = math.inf) -> None:
    """Drive the real follower."""
    random = np.random.default_rng()
    with open_hardware(profile, beacon=True) as backend:
        following = Following(profile, backend, conditions, random)
        conditions.reporter.notice("Following. Ctrl-C stops it.")
        try:
            with backend.rig(random) as rig, closing(following.ticks(rig)) as ticks:
                until = rig.clock.now() + seconds
                while rig.clock.now() < until:
                    next(ticks)
        finally:
            conditions.reporter.report(following.health())
