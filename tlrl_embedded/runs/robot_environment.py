"""A robot task on a backend, as an Environment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.learning.episodes import Environment, Episode, Observation, Outcome
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends import Backend, Rig
from tlrl_embedded.tasks.task import Task


class RobotEpisode:
    def __init__(self, task: Task, rig: Rig, loop: ControlLoop, time_limit: float) -> None:
        self.task = task
        self.rig = rig
        self._loop = loop
        self._steps_left = max(1, round(time_limit / task.primitive_time))
        self._started_at = rig.clock.now()
        self._achieved = False

    def start(self) -> Observation:
        return self.task.observe()

    def step(self, action: int, meanwhile: Callable[[], None] | None = None) -> Outcome:
        self._loop.perform(action, meanwhile)
        self._steps_left -= 1
        reward, self._achieved = self.task.judge()
        return self.task.observe(), reward, self._achieved, self._steps_left <= 0 and not self._achieved

    def succeeded(self) -> bool:
        truth = None if self.rig.scene is None else self.rig.scene.succeeded()
        return self._achieved if truth is None else truth

    def seconds(self) -> float:
        return self.rig.clock.now() - self._started_at


class RobotEnvironment(Environment):
    def __init__(
        self,
        task: type[Task],
        backend: Backend,
        profile: Profile,
        predictor: Predictor,
        time_limit: float | None = None,
    ) -> None:
        self.axes, self.layers, self.actions = task.axes, task.layers, task.actions
        self.efficient_layers = task.efficient_layers or task.layers
        self.symmetry, self.gamma = task.symmetry, task.gamma
        self.firmware = backend.firmware
        self._task = task
        self._backend = backend
        self._profile = profile
        self._predictor = predictor
        self.time_limit: float = time_limit or task.time_limit
        self.resolved = {"time_limit": self.time_limit}

    @contextmanager
    def episode(self, random: np.random.Generator) -> Iterator[RobotEpisode]:
        task = self._task(self._profile, self._predictor)
        with self._backend.rig(random) as rig, ControlLoop(task, rig.robot, rig.eye, rig.clock) as loop:
            yield RobotEpisode(task, rig, loop, self.time_limit)

    def script(self, observation: Observation) -> int:
        return self._task.script(observation)

    def _perform(self, episode: Episode, action: int, meanwhile: Callable[[], None]) -> Outcome:
        assert isinstance(episode, RobotEpisode)
        return episode.step(action, meanwhile)
