"""The methods that `--method` names."""

from collections.abc import Mapping

import numpy as np

from tlrl_embedded.learning.episodes import Agent, Environment
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.learner import Learner

# Which of a task's layers each of the paper's methods keeps.
_LAYERS = {"two-layer": slice(None), "sarsa1": slice(1), "sarsa2": slice(-1, None)}


def new_learner(method: str, environment: Environment, seed: int, settings: Mapping[str, float]) -> Learner | None:
    """None for the methods that do not learn."""
    if method not in _LAYERS:
        return None
    layers = environment.layers[_LAYERS[method]]
    return Learner(environment.axes, layers, len(environment.actions), seed=seed, **settings)


def fixed_agent(method: str, environment: Environment, random: np.random.Generator) -> Agent:
    if method == "scripted":
        return FixedAgent(environment.script)
    return FixedAgent(lambda _: int(random.random() * len(environment.actions)))
