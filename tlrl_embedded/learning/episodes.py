"""How any agent plays an episode of any environment."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from tlrl_embedded.learning.fixed import RandomAgent
from tlrl_embedded.learning.history import History, Result, as_history
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry

Observation = Sequence[float]
Outcome = tuple[Observation, float, bool, bool]
"""The next observation, the reward, and whether the episode has terminated or been truncated."""


class Agent(Protocol):
    """The Learner's episode calls."""

    def start(self, observation: Observation) -> int: ...
    def step(self, reward: float, observation: Observation) -> int: ...
    def plan(self) -> None: ...
    def terminate(self, reward: float) -> None: ...
    def truncate(self, reward: float, observation: Observation) -> None: ...
    def abandon(self) -> None: ...

    def observe(
        self,
        observation: Observation,
        action: int,
        reward: float,
        following: Observation,
        terminated: bool,
        /,
    ) -> None:
        """Learn from a move that someone else chose."""

    def feedback(self, observation: Observation, action: int, amount: float, /) -> None:
        """The part of a move's reward that a person gave, told before the reward itself."""


Player = Any
"""Whatever an environment's `play_many` takes: an Agent, unless the environment says otherwise."""


class Episode(Protocol):
    def start(self) -> Observation: ...
    def step(self, action: int) -> Outcome: ...
    def succeeded(self) -> bool: ...


BATCH_SECONDS = 0.02
GROWTH = 8


class Environment(ABC):
    """A task as a learner meets it: axes, actions, and episodes to play."""

    axes: Sequence[Axis]
    layers: Sequence[Layer]
    actions: Sequence[str]
    symmetry: Symmetry | None = None
    gamma: float = 0.9
    resolved: Mapping[str, Any] = {}
    """The settings whose defaults it worked out, with their values, for the run's record."""
    versions: Mapping[str, str] = {}
    """Those of its other parts, such as a board's firmware, for the same record."""
    releases_gil: bool = False
    """Whether `play_many` is a native loop: it then gets large batches, and seeds run in threads."""

    @property
    def declarations(self) -> object:
        """Where the task declares its defaults for a method, as attributes such as `efficient_layers`."""
        return self

    @abstractmethod
    def episode(self, random: np.random.Generator) -> AbstractContextManager[Episode]:
        """Leaving the context ends the episode, and stops any motors."""

    @abstractmethod
    def script(self, observation: Observation) -> int:
        """The hand-written policy's action."""

    def play_many(self, agent: Player, stream: int, seed: int, episodes: range) -> History:
        """Each episode has its own random numbers, so batching changes nothing."""
        results = []
        for number in episodes:
            random = np.random.default_rng([stream, seed, number])
            if isinstance(agent, RandomAgent):
                agent.random = random
            results.append(self.play(agent, random))
        return as_history(results)

    def play(self, agent: Agent, random: np.random.Generator) -> Result:
        """One episode. The agent plans once for each action, and once more at the end."""
        steps, total = 0, 0.0
        with self.episode(random) as episode:
            try:
                action = agent.start(episode.start())
                while True:
                    agent.plan()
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
            result = Result(steps, total, episode.succeeded(), 0.0)
        agent.plan()
        return result

    def health(self) -> dict[str, Any]:
        """Faults, latencies and link statistics so far, as JSON. Empty where there is no board."""
        return {}


def play_in_batches(
    environment: Environment,
    agent: Player,
    stream: int,
    seed: int,
    episodes: range,
    seconds: float = math.inf,
    one_by_one: bool = False,
) -> Iterator[History]:
    """No batch begins after `seconds`. A native loop's batches grow to last BATCH_SECONDS.

    Any other plays one episode at a time: it may raise, and no finished episode must be lost with it.
    """
    size, until = 1, time.monotonic() + seconds
    while episodes:
        started = time.monotonic()
        rows = environment.play_many(agent, stream, seed, episodes[:size])
        episodes = episodes[size:]
        if environment.releases_gil and not one_by_one:
            elapsed = max(time.monotonic() - started, BATCH_SECONDS / GROWTH)
            size = max(1, int(size * BATCH_SECONDS / elapsed))
        yield rows
        if time.monotonic() >= until:
            break
