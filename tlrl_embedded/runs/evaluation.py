"""Runs a policy without learning."""

from typing import NamedTuple

import numpy as np

from tlrl_embedded.learning.episodes import Result
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.watcher import Watcher

# Not the training stream: whatever the seed, a policy is judged on episodes that it has not met.
EVALUATION_STREAM = 1


class Summary(NamedTuple):
    episodes: int
    success_rate: float
    mean_steps: float
    mean_reward: float


def evaluate(policy: Policy, config: Config, watcher: Watcher) -> Summary:
    policy.check_robot(config.robot)
    results: list[Result] = []
    successes = 0
    with open_environment(config, policy.predictor, watcher.get_ready) as environment:
        policy.check_task(environment)
        for episode in range(config.episodes):
            random = np.random.default_rng([EVALUATION_STREAM, config.seed, episode])
            results.append(environment.play(FixedAgent(policy.chooser(environment, random)), random))
            successes += results[-1].success
            watcher.progress(len(results), config.episodes, successes / len(results))
    steps, reward, success, _ = np.mean(results, axis=0).tolist()
    return Summary(len(results), success, steps, reward)
