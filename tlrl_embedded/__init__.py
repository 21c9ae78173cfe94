"""On-board reinforcement learning for small robots that approach and guide another agent."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tlrl_embedded.learning.efficient import EfficientLearner
    from tlrl_embedded.learning.learner import Learner
    from tlrl_embedded.learning.spaces import Axis, Layer
    from tlrl_embedded.learning.symmetry import Symmetry
else:
    _MODULES = {
        "Axis": "spaces",
        "Layer": "spaces",
        "Learner": "learner",
        "EfficientLearner": "efficient",
        "Symmetry": "symmetry",
    }

    def __getattr__(name: str) -> object:
        """Imports on first use, so that `tlrl --help` does not wait for NumPy."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.learning.{_MODULES[name]}"), name)


__all__ = ["Axis", "EfficientLearner", "Layer", "Learner", "Symmetry", "__version__"]
__version__ = "0.1.0"
