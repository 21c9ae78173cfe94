"""A Gymnasium environment with discrete actions, as an Environment."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import TimeLimit

from tlrl_embedded.learning.efficient import automatic_layers
from tlrl_embedded.learning.episodes import Environment, Observation, Outcome
from tlrl_embedded.learning.learner import MAX_ACTIONS
from tlrl_embedded.model.user_code import blaming, make_importable
from tlrl_embedded.tasks.gym.settings import GymSettings
from tlrl_embedded.tasks.gym.spaces import axes_of, layers_of

DEFAULT_MAX_STEPS = 1000


class GymEpisode:
    def __init__(
        self, env: gymnasium.Env[Any, Any], first_action: int, threshold: float | None, seed: int
    ) -> None:
        self._env = env
        self._first_action = first_action
        self._threshold = threshold
        self._seed = seed
        self._return = self._last_reward = 0.0
        self._terminated = False

    def start(self) -> Observation:
        return _numbers(self._env.reset(seed=self._seed)[0])

    def step(self, action: int) -> Outcome:
        observation, reward, terminated, truncated, _ = self._env.step(self._first_action + action)
        self._last_reward, self._terminated = float(reward), bool(terminated)
        self._return += self._last_reward
        return _numbers(observation), self._last_reward, self._terminated, bool(truncated)

    def succeeded(self) -> bool:
        if self._threshold is None:
            return self._terminated
        # A threshold is meant for a mean: a perfect taxi misses it on every long ride, but earns the fare.
        won_the_prize = self._terminated and self._last_reward >= self._threshold > 0
        return self._return >= self._threshold or won_the_prize


class GymEnvironment(Environment):
    gamma = 0.99

    def __init__(self, env: gymnasium.Env[Any, Any], settings: GymSettings) -> None:
        space = env.action_space
        if not isinstance(space, Discrete):
            kind = "continuous" if isinstance(space, Box) else f"a {type(space).__name__}"
            raise ValueError(
                f"its actions are {kind}, and only Discrete will do; wrap it to offer a few choices"
            )
        if space.n > MAX_ACTIONS:
            raise ValueError(f"it has {space.n:,} actions, and the limit is {MAX_ACTIONS:,}")
        assert env.spec is not None
        max_steps = env.spec.max_episode_steps or DEFAULT_MAX_STEPS
        self._env = env if env.spec.max_episode_steps else TimeLimit(env, max_steps)
        self._threshold = env.spec.reward_threshold if settings.threshold is None else settings.threshold
        self._first_action = int(space.start)
        self.actions = [str(self._first_action + number) for number in range(space.n)]
        self.axes = axes_of(self._env, len(self.actions), settings.ranges)
        self.layers = layers_of(self.axes, len(self.actions))
        self.efficient_layers = automatic_layers(self.axes)
        self.resolved = {
            "gym.ranges": {axis.name: (axis.low, axis.high) for axis in self.axes if not axis.discrete},
            "gym.max_steps": max_steps,
            "gym.threshold": self._threshold,
        }

    def episode(self, random: np.random.Generator) -> AbstractContextManager[GymEpisode]:
        seed = int(random.integers(2**32))
        return nullcontext(GymEpisode(self._env, self._first_action, self._threshold, seed))

    def script(self, observation: Observation) -> int:
        raise ValueError("a Gymnasium environment has no scripted policy; choose another method")


@contextmanager
def open_gym(name: str, settings: GymSettings) -> Iterator[GymEnvironment]:
    """`name` is an ID, or `module:ID` with the module that registers it."""
    if name.count(":") > 1 or name.startswith((":", ".")):
        raise ValueError(f"cannot make gym:{name}: write gym:ID or gym:module:ID")
    with blaming(_module_file(name)):
        try:
            env = gymnasium.make(name, max_episode_steps=settings.max_steps)
        except (gymnasium.error.Error, ImportError) as error:
            raise ValueError(f"cannot make gym:{name}: {error}") from error
        with closing(env):
            try:
                environment = GymEnvironment(env, settings)
            except ValueError as error:
                raise ValueError(f"cannot learn gym:{name}: {error}").with_traceback(
                    error.__traceback__
                ) from None
            yield environment


def _module_file(name: str) -> Path | None:
    module = name.rpartition(":")[0]
    if not module:
        return None
    make_importable(Path.cwd())
    try:
        spec = find_spec(module)
    except ImportError:
        return None  # `make` will say so.
    return Path(spec.origin) if spec and spec.origin else None


def _numbers(observation: Any) -> list[float]:
    numbers: list[float] = np.asarray(observation, dtype=float).ravel().tolist()
    return numbers
