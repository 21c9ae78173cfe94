"""Runs a policy without learning."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tlrl_embedded.learning.episodes import Result
from tlrl_embedded.runs.batches import play_in_batches
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.conditions import USUAL, Conditions
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.layering import configure, differences, inherited
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.starting import check_fit
from tlrl_embedded.runs.streams import EVALUATION_STREAM
from tlrl_embedded.runs.task_names import DEFAULT_EPISODES, kind_of


class Summary(NamedTuple):
    episodes: int
    success_rate: float
    mean_steps: float
    mean_reward: float
    health: dict[str, Any]


def configure_run(
    policy: Policy, options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]
) -> Config:
    if options.get("episodes") is None:
        options = {**options, "episodes": DEFAULT_EPISODES[kind_of(policy.config.task)].run}
    config = configure(inherited(policy.config), options, robot, settings)
    if config.tuning.for_learner() != policy.config.tuning.for_learner():
        raise ValueError("`tlrl run` does not learn, so the learner's settings cannot be --set")
    return config


def evaluate(policy: Policy, config: Config, conditions: Conditions = USUAL) -> Summary:
    check_fit(policy, config)
    done, totals = 0, np.zeros(len(Result._fields))
    with open_environment(config, policy.predictor_for(config), conditions) as environment:
        policy.check_task(environment)
        for line in differences(policy.config, config):
            conditions.reporter.notice(line)
        agent = policy.fixed_agent(environment)
        episodes = range(config.episodes)
        try:
            for rows in play_in_batches(environment, agent, EVALUATION_STREAM, config.seed, episodes):
                done, totals = done + len(rows), totals + rows.sum(axis=0)
                conditions.reporter.progress(done, config.episodes, totals[2] / done)
        finally:
            health = environment.health()
            conditions.reporter.report(health)
    steps, reward, success, _ = (totals / done).tolist()
    return Summary(done, success, steps, reward, health)
