"""A Gymnasium environment, as an Environment."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from copy import copy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import TimeLimit

from tlrl_embedded.learning.efficient import automatic_layers
from tlrl_embedded.learning.episodes import Environment, Observation, Outcome
from tlrl_embedded.model.user_code import blaming, make_importable
from tlrl_embedded.tasks.gym.settings import GymSettings
from tlrl_embedded.tasks.gym.spaces import actions_of, axes_of, flattener, layers_of, random_play

DEFAULT_MAX_STEPS = 1000


class GymEpisode:
    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        choices: Sequence[Any],
        flatten: Callable[[Any], Observation],
        threshold: float | None,
        seed: int,
    ) -> None:
        self._env = env
        self._choices, self._flatten = choices, flatten
        self._threshold = threshold
        self._seed = seed
        self._return = self._last_reward = 0.0
        self._terminated = False

    def start(self) -> Observation:
        return self._flatten(self._env.reset(seed=self._seed)[0])

    def step(self, action: int) -> Outcome:
        # A copy, since an environment may clip or scale its action in place.
        observation, reward, terminated, truncated, _ = self._env.step(copy(self._choices[action]))
        self._last_reward, self._terminated = float(reward), bool(terminated)
        self._return += self._last_reward
        return self._flatten(observation), self._last_reward, self._terminated, bool(truncated)

    def succeeded(self) -> bool:
        if self._threshold is None:
            return self._terminated
        # A threshold is meant for a mean: a perfect taxi misses it on every long ride, but earns the fare.
        won_the_prize = self._terminated and self._last_reward >= self._threshold > 0
        return self._return >= self._threshold or won_the_prize


class GymEnvironment(Environment):
    gamma = 0.99

    def __init__(self, env: gymnasium.Env[Any, Any], settings: GymSettings) -> None:
        choices = actions_of(env.action_space, settings.levels)
        assert env.spec is not None
        max_steps = env.spec.max_episode_steps or DEFAULT_MAX_STEPS
        self._env = env if env.spec.max_episode_steps else TimeLimit(env, max_steps)
        self.actions, self._choices = list(choices), list(choices.values())
        self.axes = axes_of(self._env, len(self.actions), settings.ranges)
        self.layers = layers_of(self.axes, len(self.actions))
        self.efficient_layers = automatic_layers(self.axes)
        self._flatten = flattener(env.observation_space)
        self._threshold = env.spec.reward_threshold if settings.threshold is None else settings.threshold
        if self._threshold is None:
            self._threshold = _least_win(self._env)
        self.resolved = {
            "gym.ranges": {axis.name: (axis.low, axis.high) for axis in self.axes if not axis.discrete},
            "gym.max_steps": max_steps,
            "gym.threshold": self._threshold,
        }

    def episode(self, random: np.random.Generator) -> AbstractContextManager[GymEpisode]:
        seed = int(random.integers(2**32))
        return nullcontext(GymEpisode(self._env, self._choices, self._flatten, self._threshold, seed))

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


def _least_win(env: gymnasium.Env[Any, Any]) -> float | None:
    """Of a game, which pays only at its end and can be won or lost. None for anything else."""
    outcomes = {0.0}
    for _, reward, terminated in random_play(env):
        if reward and not terminated:
            return None
        outcomes.add(reward)
    return min((reward for reward in outcomes if reward > 0), default=None) if min(outcomes) < 0 else None
