"""The learners that `--method` names."""

from collections.abc import Mapping

from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.learner import Learner

# Which of a task's layers each of the paper's methods keeps.
_LAYERS = {"two-layer": slice(None), "sarsa1": slice(1), "sarsa2": slice(-1, None)}


def new_learner(method: str, environment: Environment, seed: int, settings: Mapping[str, float]) -> Learner:
    layers = environment.layers[_LAYERS[method]]
    settings = {"gamma": environment.gamma, **settings}
    return Learner(environment.axes, layers, len(environment.actions), seed=seed, **settings)
