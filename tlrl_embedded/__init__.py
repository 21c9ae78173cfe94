"""On-board reinforcement learning for small robots that approach and guide a moving partner."""

from importlib import import_module
from typing import TYPE_CHECKING

from tlrl_embedded._version import __version__

if TYPE_CHECKING:
    from tlrl_embedded.api import evaluate, train
    from tlrl_embedded.control.callback import Callback, StopRun
    from tlrl_embedded.learning.efficient import EfficientLearner
    from tlrl_embedded.learning.learner import Learner
    from tlrl_embedded.learning.spaces import Axis, Layer
    from tlrl_embedded.learning.symmetry import Symmetry
    from tlrl_embedded.runs.policy import Policy
else:
    _MODULES = {
        "Axis": "learning.spaces",
        "Layer": "learning.spaces",
        "Learner": "learning.learner",
        "EfficientLearner": "learning.efficient",
        "Symmetry": "learning.symmetry",
        "Callback": "control.callback",
        "StopRun": "control.callback",
        "Policy": "runs.policy",
        "evaluate": "api",
        "train": "api",
    }

    def __getattr__(name: str) -> object:
        """Imports on first use, so that `tlrl --help` does not wait for NumPy."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = [
    "Axis",
    "Callback",
    "EfficientLearner",
    "Layer",
    "Learner",
    "Policy",
    "StopRun",
    "Symmetry",
    "__version__",
    "evaluate",
    "train",
]
