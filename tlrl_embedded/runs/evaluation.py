"""Runs a policy without learning."""

from typing import NamedTuple

import numpy as np

from tlrl_embedded.learning.episodes import Result
from tlrl_embedded.runs.batches import play_in_batches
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
    policy.check_settings(config)
    done, totals = 0, np.zeros(len(Result._fields))
    with open_environment(config, policy.predictor, watcher.get_ready) as environment:
        policy.check_task(environment)
        agent = policy.fixed_agent(environment)
        for rows in play_in_batches(
            environment, agent, EVALUATION_STREAM, config.seed, range(config.episodes)
        ):
            done, totals = done + len(rows), totals + rows.sum(axis=0)
            watcher.progress(done, config.episodes, totals[2] / done)
    steps, reward, success, _ = (totals / done).tolist()
    return Summary(done, success, steps, reward)
