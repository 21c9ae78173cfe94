from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.kernel import Kernel

GOAL_ANGLES: Final[int]
UNSEEN: Final[float]

class ModelKernel(Kernel):
    changes: dict[str, float]
    stalled: float
    def __init__(
        self,
        layout: object,
        motion: object,
        goal_distances: Sequence[float],
        penalty: NDArray[np.float64],
        state: object,
        search: int,
        scout: int,
        *,
        gamma: float,
        epsilon: float,
        optimism: float,
        memory: float,
    ) -> None: ...
    def weights(self) -> list[complex]: ...
    def replan(self, sweeps: int) -> None: ...
    def add_feedback(self, observation: NDArray[np.float64], action: int, amount: float) -> None: ...
    def feedback_at(self, observation: NDArray[np.float64]) -> list[float]: ...
