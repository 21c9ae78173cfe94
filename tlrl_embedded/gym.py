"""Our tasks as Gymnasium environments: `gymnasium.make("tlrl_embedded.gym:tlrl/Guidance-v0")`."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.episodes import Episode, Observation
from tlrl_embedded.model.choices import REAL_MOTORS
from tlrl_embedded.runs.catalogue import new_predictor, open_environment
from tlrl_embedded.runs.config import Config


class TaskEnv(gymnasium.Env[NDArray[np.float32], np.int64]):
    """`task`, `on` and `settings` are the TASK, `--on` and `--set` of the command line.

    An observation is clipped to its axes' ranges, as the learner's bins would clip it. The last step's
    info has `is_success`.
    """

    def __init__(self, task: str, on: str = "sim", settings: Mapping[str, Any] | None = None) -> None:
        if on in REAL_MOTORS:
            raise ValueError("on must be sim, virtual or avr: a real robot would drive on between steps")
        config = Config.parse({"task": task, "on": on}, task).with_settings(settings or {})
        self._open, self._playing = ExitStack(), ExitStack()
        self._environment = self._open.enter_context(open_environment(config, new_predictor(config, seed=0)))
        self._episode: Episode | None = None
        axes = self._environment.axes
        self._ranges = [(axis.low, axis.high, axis.unseen) for axis in axes]
        low, high, unseen = np.array(self._ranges, dtype=float).T
        self.observation_space = gymnasium.spaces.Box(
            np.fmin(low, unseen).astype(np.float32), np.fmax(high, unseen).astype(np.float32)
        )
        self._actions = len(self._environment.actions)
        self.action_space = gymnasium.spaces.Discrete(self._actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        super().reset(seed=seed)
        self._end_episode()
        self._episode = self._playing.enter_context(self._environment.episode(self.np_random))
        return self._clipped(self._episode.start()), {}

    def step(self, action: int | np.int64) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset")
        usual = type(action) in (int, np.int64) and 0 <= action < self._actions
        if not (usual or self.action_space.contains(action)):  # The space's own check is slow.
            raise ValueError(f"the action must be in {self.action_space}, not {action!r}")
        observation, reward, terminated, truncated = self._episode.step(int(action))
        info = {}
        if terminated or truncated:
            info["is_success"] = bool(self._episode.succeeded())
            self._end_episode()
        return self._clipped(observation), reward, terminated, truncated, info

    def close(self) -> None:
        self._end_episode()
        self._open.close()

    def _end_episode(self) -> None:
        self._episode = None
        self._playing.close()

    def _clipped(self, observation: Observation) -> NDArray[np.float32]:
        """On so few numbers, plain Python is several times as fast as NumPy."""
        values = [
            value if low <= value <= high or value == unseen else min(max(value, low), high)
            for value, (low, high, unseen) in zip(observation, self._ranges, strict=True)
        ]
        return np.array(values, np.float32)


gymnasium.register("tlrl/Approach-v0", f"{__name__}:TaskEnv", kwargs={"task": "approach"})
gymnasium.register("tlrl/Guidance-v0", f"{__name__}:TaskEnv", kwargs={"task": "guidance"})
gymnasium.register("tlrl/Capture-v0", f"{__name__}:TaskEnv", kwargs={"task": "capture"})
