"""Our tasks as Gymnasium environments: `gymnasium.make("tlrl_embedded.gym:tlrl/Guidance-v0")`."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.episodes import Episode, Observation
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.platforms import PLATFORMS
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.starting import new_config
from tlrl_embedded.sim.film import SideBySide
from tlrl_embedded.tasks import DEFAULT_METHOD
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.task import Task


class TaskEnv(gymnasium.Env[NDArray[np.float32], np.int64]):
    """`task`, `on`, `robot`, `world` and `settings` are those of `train`. The task may be your own class.

    An observation is clipped to its axes' ranges, as the learner's bins would clip it. The last step's
    info has `is_success`. With `render_mode="rgb_array"`, `render` shows a robot's world from above,
    beside its camera's view.
    A `method` that has a state or actions of its own lends them to the environment.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        task: str | type[Task],
        on: str | None = None,
        robot: str | os.PathLike[str] | None = None,
        settings: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        method: str = DEFAULT_METHOD,
        world: str | os.PathLike[str] | None = None,
    ) -> None:
        if on in PLATFORMS and PLATFORMS[on].real_motors:
            raise ValueError(f"on={on!r} is no simulation, and a real robot would drive on between steps")
        self._config = config = new_config(
            {"task": task, "on": on, "method": method, "world": world},
            Path(robot) if robot else None,
            settings or {},
        )
        if config.robot is None:
            self.metadata = {**self.metadata, "render_modes": []}
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(
                f"{config.task} has no render_mode {render_mode!r}; a robot's task has 'rgb_array'"
            )
        self.render_mode = render_mode
        self._open, self._playing = ExitStack(), ExitStack()
        self._environment = self._open.enter_context(config.open(config.new_predictor(0)))
        self._view: SideBySide | None = None
        self._episode: Episode | None = None
        self.axes = axes = self._environment.axes
        self.layers = self._environment.layers
        """With `axes`, what a Learner for this task is made from."""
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

    def render(self) -> Any:
        environment = self._environment
        if self.render_mode is None or not isinstance(environment, RobotEnvironment):
            return None
        if environment.platform.scene is None:
            raise gymnasium.error.ResetNeeded("there is no world to show yet; call reset")
        platform = environment.platform
        self._view = self._view or SideBySide(platform.profile)
        frame = getattr(platform.eye, "frame", None)
        return np.array(self._view.draw(environment.platform.scene.world, frame, {}))

    def policy(self, learner: Learner) -> Policy:
        """The learner with this task's settings, to `save`, or to `evaluate` on a robot."""
        return Policy.of(learner, self._config)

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


gymnasium.register("tlrl/Following-v0", f"{__name__}:TaskEnv", kwargs={"task": "following"})
gymnasium.register("tlrl/Approach-v0", f"{__name__}:TaskEnv", kwargs={"task": "approach"})
gymnasium.register("tlrl/Guidance-v0", f"{__name__}:TaskEnv", kwargs={"task": "guidance"})
gymnasium.register("tlrl/Capture-v0", f"{__name__}:TaskEnv", kwargs={"task": "capture"})


gymnasium.register("tlrl/Task-v0", f"{__name__}:TaskEnv")
