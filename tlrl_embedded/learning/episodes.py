"""How any agent plays an episode of any environment."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

import numpy as np

from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry

Observation = Sequence[float]


class Agent(Protocol):
    """The Learner's episode calls."""

    def start(self, observation: Observation) -> int: ...
    def step(self, reward: float, observation: Observation) -> int: ...
    def terminate(self, reward: float) -> None: ...
    def truncate(self, reward: float, observation: Observation) -> None: ...
    def abandon(self) -> None: ...


class Episode(Protocol):
    def start(self) -> Observation: ...

    def step(self, action: int) -> tuple[Observation, float, bool, bool]:
        """The next observation, the reward, and whether the episode has terminated or been truncated."""

    def succeeded(self) -> bool: ...

    def seconds(self) -> float:
        """The robot's time so far."""


class Result(NamedTuple):
    steps: int
    reward: float
    success: bool
    seconds: float


class Environment(ABC):
    axes: Sequence[Axis]
    layers: Sequence[Layer]
    efficient_layers: Sequence[Layer] | None = None
    """The layers for the efficient method. With None it lays out its own."""
    symmetry: Symmetry | None = None
    gamma: float = 0.9
    actions: Sequence[str]
    firmware: str | None = None
    """The version that the board reports, if there is a board."""
    time_limit: float | None = None
    """Seconds of robot time after which an episode is truncated."""

    @abstractmethod
    def episode(self, random: np.random.Generator) -> AbstractContextManager[Episode]:
        """Leaving the context ends the episode, and stops any motors."""

    @abstractmethod
    def script(self, observation: Observation) -> int:
        """The hand-written policy's action."""

    def play(self, agent: Agent, random: np.random.Generator) -> Result:
        steps, total = 0, 0.0
        with self.episode(random) as episode:
            try:
                action = agent.start(episode.start())
                while True:
                    observation, reward, terminated, truncated = episode.step(action)
                    steps, total = steps + 1, total + reward
                    if terminated or truncated:
                        break
                    action = agent.step(reward, observation)
                if terminated:
                    agent.terminate(reward)
                else:
                    agent.truncate(reward, observation)
            except BaseException:
                agent.abandon()
                raise
            return Result(steps, total, episode.succeeded(), episode.seconds())
