"""Teleoperation: a task's episodes, with every action chosen by a person."""

from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.runs.batches import play_in_batches
from tlrl_embedded.runs.catalogue import new_predictor, open_environment
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.streams import DRIVING_STREAM


def drive(config: Config, conditions: Conditions) -> None:
    """The `conditions` must have a dashboard that is driven by hand, which never heeds the agent."""
    with open_environment(config, new_predictor(config, config.seed), conditions) as environment:
        agent, episodes = FixedAgent(lambda _: 0), range(config.episodes)
        try:
            for _ in play_in_batches(environment, agent, DRIVING_STREAM, config.seed, episodes):
                pass
        finally:
            conditions.reporter.report(environment.health())
