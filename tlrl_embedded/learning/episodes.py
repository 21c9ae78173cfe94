"""How any agent plays an episode of any environment."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.fixed import RandomAgent
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.learning.team import Team
from tlrl_embedded.model.errors import RobotError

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


Player = Agent | Team
"""A Team plays pursuit, and an Agent any other task."""


class Episode(Protocol):
    def start(self) -> Observation: ...
    def step(self, action: int) -> Outcome: ...
    def succeeded(self) -> bool: ...

    def seconds(self) -> float:
        """The robot's time so far."""


class Result(NamedTuple):
    steps: int
    reward: float
    success: bool
    seconds: float


def native_key(stream: int, seed: int, episodes: range) -> int:
    """Seeds a native loop, which adds each episode's number to it."""
    if episodes.step != 1:
        raise ValueError(f"episodes must follow one another, but {episodes} skips some")
    return int(np.random.SeedSequence([stream, seed]).generate_state(1, np.uint64)[0])


def _in_turn(*calls: Callable[[], None]) -> None:
    for call in calls:
        call()


class Environment(ABC):
    axes: Sequence[Axis]
    layers: Sequence[Layer]
    efficient_layers: Sequence[Layer] | None = None
    """The layers for the efficient method. With None it lays out its own."""
    efficient_optimism: float | None = None
    symmetry: Symmetry | None = None
    gamma: float = 0.9
    actions: Sequence[str]
    firmware: str | None = None
    """The version that the board reports, if there is a board."""
    time_limit: float | None = None
    """Seconds of robot time after which an episode is truncated."""
    resolved: Mapping[str, Any] = {}
    """The `--set` keys whose defaults it worked out, with their values, for the run's record."""
    releases_gil: bool = False
    """Whether `play_many` is a native loop: it then gets large batches, and seeds run in threads."""
    fault: RobotError | None = None
    """What cut the latest episode short, until the robot has recovered."""
    rearm: bool = False
    """Whether the run goes on after a recoverable fault."""
    live: bool = False
    """Whether a person is watching it in real time, and so will not wait for an episode to end."""
    idle: Callable[[], None] | None = None
    """Called after the agent has planned, in time that a robot would spend waiting."""

    @abstractmethod
    def episode(self, random: np.random.Generator) -> AbstractContextManager[Episode]:
        """Leaving the context ends the episode, and stops any motors."""

    @abstractmethod
    def script(self, observation: Observation) -> int:
        """The hand-written policy's action."""

    def play_many(self, agent: Player, stream: int, seed: int, episodes: range) -> NDArray[np.float64]:
        """A Result's row for each episode. Each has its own random numbers, so batching changes nothing."""
        assert not isinstance(agent, Team)
        results = [self.play(agent, np.random.default_rng([stream, seed, number])) for number in episodes]
        return np.array(results, dtype=float).reshape(-1, len(Result._fields))

    def play(self, agent: Agent, random: np.random.Generator) -> Result:
        """The agent plans once while each action is carried out, and once more when the motors are off.

        A fault ends the episode as no success, and the step that it broke teaches nothing.
        Nor does a step that ends with a part of the robot in doubt, since the fault may have begun.
        """
        if isinstance(agent, RandomAgent):
            agent.random = random
        steps, total = 0, 0.0
        meanwhile = agent.plan if self.idle is None else partial(_in_turn, agent.plan, self.idle)
        with self.episode(random) as episode:
            try:
                action = agent.start(episode.start())
                while True:
                    observation, reward, terminated, truncated = self._perform(episode, action, meanwhile)
                    steps, total = steps + 1, total + reward
                    if terminated or truncated:
                        break
                    if self._in_doubt():
                        agent.abandon()
                        action = agent.start(observation)
                    else:
                        action = agent.step(reward, observation)
                if self._in_doubt():
                    agent.abandon()
                elif terminated:
                    agent.terminate(reward)
                else:
                    agent.truncate(reward, observation)
            except RobotError as fault:
                agent.abandon()
                self.fault = fault
            except BaseException:
                agent.abandon()
                raise
            result = Result(steps, total, not self.fault and episode.succeeded(), episode.seconds())
        agent.plan()
        return result

    def raise_if_halted(self) -> None:
        """Raises a fault that ends the run. Call it once the faulted episode's row is safe."""
        if self.fault and not (self.rearm and self.fault.recoverable):
            raise self.fault

    def health(self) -> dict[str, Any]:
        """Faults, latencies and link statistics so far, as JSON. Empty where there is no board."""
        return {}

    def _in_doubt(self) -> bool:
        return False

    def _perform(self, episode: Episode, action: int, meanwhile: Callable[[], None]) -> Outcome:
        meanwhile()
        return episode.step(action)
