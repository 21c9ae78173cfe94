"""What every backend offers."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.sim.scene import Scene


class Rig(NamedTuple):
    robot: Robot
    eye: Eye
    clock: Clock
    scene: Scene | None
    """The simulated world, for its ground truth. No task or learner sees it."""
    latencies: Latencies | None = None


class Backend(ABC):
    firmware: str | None = None

    @abstractmethod
    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        """Set up for one episode."""

    def health(self) -> dict[str, Any]:
        return {}
