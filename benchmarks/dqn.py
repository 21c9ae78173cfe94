"""Stable-Baselines3's DQN on a task's Gymnasium environment, for `headline.py`, which installs it.

The settings were chosen on seeds from 1000 up, by the robot time that the first 10 to 30 episodes took.
"""

from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import StopTrainingOnMaxEpisodes

from tlrl_embedded import Symmetry
from tlrl_embedded.control.primitives import MIRRORED_PRIMITIVES, ORBIT_LEFT, TOWARD
from tlrl_embedded.gym import TaskEnv
from tlrl_embedded.learning.history import Result, as_history
from tlrl_embedded.tasks.approach.task import Approach
from tlrl_embedded.tasks.guidance.task import Guidance

MAX_STEPS = 20_000  # No run is this long: the count of episodes ends it.
TRIAL_SEEDS = 10**6  # Added to a run's seed, for episodes that it has not met.

torch.set_num_threads(1)


class Setup(NamedTuple):
    """What DQN is given of a task, and its settings there."""

    inputs: tuple[str, ...]
    step_seconds: float
    settings: dict[str, Any]
    symmetry: Symmetry | None = None
    rules: type[gymnasium.Wrapper] = gymnasium.Wrapper


class ModelRules(gymnasium.Wrapper):
    """The model method's hand-written rules: search for the partner, and orbit it until the goal is seen."""

    def reset(self, **arguments):
        observation, info = self.env.reset(**arguments)
        self._choose_rule(observation)
        return observation, info

    def step(self, action):
        observation, *rest = self.env.step(action if self._rule is None else self._rule)
        self._choose_rule(observation)
        return observation, *rest

    def _choose_rule(self, observation):
        values = zip(self.unwrapped.axes, observation.tolist(), strict=True)
        unseen = {axis.name for axis, value in values if value == axis.unseen}
        self._rule = TOWARD if "distance" in unseen else ORBIT_LEFT if "goal_angle" in unseen else None


class Inputs(gymnasium.Wrapper):
    """Gives the network the named axes, scaled to [-1, 1], and a flag for each that can be unseen.

    With a symmetry, a state and its mirror image become one input, so each move teaches both sides.
    """

    def __init__(self, env, names, symmetry):
        super().__init__(env)
        axes = env.unwrapped.axes
        self._chosen = [[axis.name for axis in axes].index(name) for name in names]
        self._axes, self._mirrored = axes, False
        self._mirror = symmetry and symmetry.mirror(axes, env.action_space.n)
        width = len(self._scaled([axis.low for axis in axes]))
        self.observation_space = gymnasium.spaces.Box(-1, 1, (width,))

    def reset(self, **arguments):
        observation, info = self.env.reset(**arguments)
        return self._input(observation), info

    def step(self, action):
        observation, *rest = self.env.step(self._mirror.actions[action] if self._mirrored else int(action))
        return self._input(observation), *rest

    def _input(self, observation):
        values = observation.tolist()
        plain = image = self._scaled(values)
        if self._mirror:
            image = self._scaled(
                [
                    unseen if values[source] == unseen else offset + scale * values[source]
                    for source, scale, offset, unseen in self._mirror.axes
                ]
            )
        self._mirrored = image > plain
        return np.array(max(plain, image), np.float32)

    def _scaled(self, values):
        inputs = []
        for i in self._chosen:
            axis, seen = self._axes[i], values[i] != self._axes[i].unseen
            inputs.append(2 * (values[i] - axis.low) / (axis.high - axis.low) - 1 if seen else 0.0)
            if axis.unseen is not None:
                inputs.append(float(not seen))
        return inputs


class Results(gymnasium.Wrapper):
    """Keeps a Result for each episode."""

    def __init__(self, env, step_seconds):
        super().__init__(env)
        self.rows, self._rewards, self._step_seconds = [], [], step_seconds

    def step(self, action):
        _, reward, terminated, truncated, info = outcome = self.env.step(action)
        self._rewards.append(reward)
        if terminated or truncated:
            steps = len(self._rewards)
            self.rows.append(
                Result(steps, sum(self._rewards), info["is_success"], steps * self._step_seconds)
            )
            self._rewards.clear()
        return outcome


SHARED = {
    "learning_rate": 2e-3,
    "batch_size": 128,
    "learning_starts": 50,
    "train_freq": 1,
    "target_update_interval": 15,
    "gamma": 0.95,
    "exploration_final_eps": 0.02,
    "width": 64,
}
SETUPS = {
    ("guidance", "efficient"): Setup(
        ("cage_side", "neck", "distance"),
        Guidance.primitive_time,
        {"exploring_steps": 300, "learning_rate": 6e-3, "target_update_interval": 50},
        Guidance.symmetry,
    ),
    ("guidance", "model"): Setup(
        ("goal_angle", "bearing", "distance", "goal_distance"),
        Guidance.primitive_time,
        {"exploring_steps": 150, "gradient_steps": 3},
        Symmetry(MIRRORED_PRIMITIVES, flip=["goal_angle", "bearing"]),
        ModelRules,
    ),
    ("approach", "efficient"): Setup(
        ("excess", "facing", "leaving"), Approach.primitive_time, {"exploring_steps": 100, "n_steps": 3}
    ),
    ("approach", "residual"): Setup(
        ("excess", "facing", "leaving"),
        Approach.residual_primitive_time,
        {"exploring_steps": 30, "n_steps": 3, "learning_starts": 20, "learning_rate": 6e-3, "gamma": 0.98},
    ),
}
"""By the task, and the method whose inputs and actions it gets. Approach's inputs have no left or right."""


def learn_and_act(task, method, world, seed, episodes, trials, changes):
    """The histories of its training, and of greedy episodes afterwards. `world` is the task's settings."""
    setup = SETUPS[task, method]
    settings = SHARED | setup.settings | changes
    with TaskEnv(task, settings=world, method=method) as env:
        results = Results(env, setup.step_seconds)
        symmetry = setup.symmetry if settings.pop("mirror", True) else None
        env = Inputs(setup.rules(results), setup.inputs, symmetry)
        model = _learn(env, seed, episodes, **settings)
        observation, _ = env.reset(seed=TRIAL_SEEDS + seed)
        while len(results.rows) < episodes + trials:
            observation, _, *ends, _ = env.step(model.predict(observation, deterministic=True)[0])
            if any(ends):
                observation, _ = env.reset()
    return as_history(results.rows[:episodes]), as_history(results.rows[episodes:])


def _learn(env, seed, episodes, *, exploring_steps, width, **settings):
    model = DQN(
        "MlpPolicy",
        env,
        seed=seed,
        device="cpu",
        buffer_size=MAX_STEPS,
        exploration_fraction=exploring_steps / MAX_STEPS,
        policy_kwargs={"net_arch": [width, width], "optimizer_kwargs": {"fused": True}},
        **settings,
    )
    return model.learn(MAX_STEPS, StopTrainingOnMaxEpisodes(episodes), log_interval=None)
