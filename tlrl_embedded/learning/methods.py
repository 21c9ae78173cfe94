"""The learners that `--method` names."""

from collections.abc import Mapping
from typing import Any

from tlrl_embedded.learning.efficient import EfficientLearner
from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.learner import Learner

# Which of a task's layers each of the paper's methods keeps.
_LAYERS = {"two-layer": slice(None), "sarsa1": slice(1), "sarsa2": slice(-1, None)}


def new_learner(method: str, environment: Environment, seed: int, settings: Mapping[str, Any]) -> Learner:
    axes = environment.axes
    arguments = {"actions": len(environment.actions), "gamma": environment.gamma, "seed": seed, **settings}
    known = (EfficientLearner if method == "efficient" else Learner).SETTINGS
    for name in settings.keys() - known:
        owners = "the paper's methods have" if method == "efficient" else "the efficient method has"
        raise ValueError(f"only {owners} {name}; {method} has {', '.join(known)}")
    if method == "efficient":
        if environment.efficient_optimism is not None:
            arguments.setdefault("optimism", environment.efficient_optimism)
        return EfficientLearner(
            axes, environment.efficient_layers, symmetry=environment.symmetry, **arguments
        )
    return Learner(axes, environment.layers[_LAYERS[method]], **arguments)
