"""What the Gymnasium adapter adds to a step, in each direction."""

from contextlib import ExitStack
from itertools import count

import gymnasium
import numpy as np
from side_by_side import compare

from tlrl_embedded.gym import TaskEnv
from tlrl_embedded.learning.methods import Efficient, TwoLayer
from tlrl_embedded.tasks.gym.environment import open_gym
from tlrl_embedded.tasks.gym.settings import GymSettings


class Wide(gymnasium.Env):
    """Ten times CartPole's numbers, and no dynamics to hide an overhead behind."""

    def __init__(self):
        self.observation_space = gymnasium.spaces.Box(-1, 1, (40,))
        self.action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        return self.np_random.random(40, np.float32), 0.0, False, False, {}


gymnasium.register("Wide-v0", Wide, max_episode_steps=200)


def through_gymnasium(env, steps):
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

    def run():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    return run


def directly(environment, steps):
    actions = np.random.default_rng(0).integers(len(environment.actions), size=steps).tolist()

    def run():
        random, left = np.random.default_rng(0), actions[::-1]
        while left:
            with environment.episode(random) as episode:
                episode.start()
                while left and not any(episode.step(left.pop())[2:]):
                    pass
        return steps

    return run


def training(environment, method, steps):
    learner, numbers = method.build(environment, 0, {}), count()

    def run():
        taken = 0
        while taken < steps:
            number = next(numbers)
            taken += environment.play_many(learner, 0, 0, range(number, number + 1))["steps"][0]
        return taken

    return run


def report(rounds):
    with ExitStack() as stack:
        for task, settings, steps in (
            ("capture", {}, 4000),
            ("capture", {"capture.steps": 40}, 4000),
            ("guidance", {}, 200),
        ):
            env = stack.enter_context(TaskEnv(task, settings=settings))
            compare(
                f"{task} {settings or ''}".strip() + " as a Gymnasium environment, with its resets",
                {"the task alone": directly(env._environment, steps)},
                {"as TaskEnv": through_gymnasium(env, steps)},
                rounds,
            )
        for name in "CartPole-v1", "Wide-v0":
            environment = stack.enter_context(open_gym(name, GymSettings()))
            compare(
                f"Learning gym:{name}, with its resets",
                {"the environment alone": through_gymnasium(gymnasium.make(name), 2000)},
                {
                    "with two-layer": training(environment, TwoLayer("two-layer"), 2000),
                    "with efficient": training(environment, Efficient("efficient"), 100),
                },
                rounds,
            )


if __name__ == "__main__":
    report(rounds=10)
