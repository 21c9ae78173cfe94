"""On-board reinforcement learning for small robots that approach and guide another agent."""

from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.spaces import Axis, Layer

__all__ = ["Axis", "Layer", "Learner", "__version__"]
__version__ = "0.1.0"
