"""Plays a task without learning: by a policy, or by a person's hand."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tlrl_embedded.control.callback import StopRun
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.history import History, Result, as_history, as_table
from tlrl_embedded.learning.streams import DRIVING_STREAM, EVALUATION_STREAM
from tlrl_embedded.platforms.base import USUAL, RunOptions
from tlrl_embedded.runs.layering import configure, differences, inherited
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.starting import check_fit
from tlrl_embedded.runs.training import play
from tlrl_embedded.tasks.config import Config


@dataclass(frozen=True)
class Evaluation:
    """How a policy did. With no whole episode, each mean is NaN."""

    history: History = field(repr=False)
    """A row for each episode: `history["success"]`."""
    health: dict[str, Any] = field(repr=False)
    episodes: int
    success_rate: float
    mean_steps: float
    mean_reward: float


def configure_evaluation(
    policy: Policy, options: Mapping[str, Any], robot: Path | None, settings: Mapping[str, Any]
) -> Config:
    if options.get("episodes") is None:
        options = {**options, "episodes": policy.config.default_episodes.evaluation}
    for key in settings:
        if "." not in key and key in policy.method.settings.model_fields:
            raise ValueError(f"a policy that is being run does not learn, so its {key} cannot be set")
    return configure(inherited(policy.config), options, robot, settings)


def evaluate_policy(policy: Policy, config: Config, options: RunOptions = USUAL) -> Evaluation:
    check_fit(policy, config)
    callbacks, batches, done, successes = options.callbacks, [as_history([])], 0, 0.0
    with config.open(policy.predictor_for(config), options) as environment:
        policy.check_task(environment)
        for line in differences(policy.config, config):
            callbacks.on_notice(line)
        try:
            with suppress(StopRun):
                callbacks.on_start(environment)
                episodes, player = range(config.episodes), policy.greedy(environment)
                for rows in play(
                    policy, environment, player, EVALUATION_STREAM, config.seed, episodes, callbacks
                ):
                    batches.append(rows)
                    done, successes = done + len(rows), successes + rows["success"].sum()
                    callbacks.on_progress(done, config.episodes, successes / done)
        finally:
            callbacks.on_end(health := environment.health())
    history = np.concatenate(batches)
    means = Result(*(as_table(history).sum(axis=0) / (done or math.nan)).tolist())
    return Evaluation(history, health, done, means.success, means.steps, means.reward)


def drive_by_hand(config: Config, options: RunOptions) -> None:
    """The options' arbiter must be `by_hand`, so that it never heeds the agent."""
    agent, episodes, callbacks = FixedAgent(lambda _: 0), range(config.episodes), options.callbacks
    with config.open(config.new_predictor(config.seed), options) as environment:
        try:
            with suppress(StopRun):
                callbacks.on_start(environment)
                for _ in play(None, environment, agent, DRIVING_STREAM, config.seed, episodes, callbacks):
                    pass
        finally:
            callbacks.on_end(environment.health())
