from typing import Final

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.team import Planner

RELATIVE_ENTRIES: Final[int]

class ModularPlanner(Planner):
    def __init__(
        self,
        entries: NDArray[np.float64],
        nearness: NDArray[np.float64],
        forgetting: float,
        memory: int,
        settings: object,
        distances: NDArray[np.float64],
        field: NDArray[np.float64],
        epsilon: float,
    ) -> None: ...

class RelativePlanner(Planner):
    def __init__(
        self,
        entries: NDArray[np.float64],
        nearness: NDArray[np.float64],
        forgetting: float,
        memory: int,
        settings: object,
        prior: float,
    ) -> None: ...
