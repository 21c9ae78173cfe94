import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.kernel import Kernel

class PlanningKernel(Kernel):
    ledger: dict[str, float]
    @property
    def level(self) -> float: ...
    @property
    def searching(self) -> bool: ...
    @property
    def ends_on_time(self) -> bool: ...
    def __init__(
        self,
        layout: object,
        entries: NDArray[np.float64],
        visits: NDArray[np.float64],
        memory: object,
        mirror: object,
        actions: int,
        *,
        alpha: float,
        gamma: float,
        epsilon: float,
        optimism: float,
        trace_decay: float,
        prior: float,
        replays: float,
    ) -> None: ...
    def index_memory(self) -> None: ...
    def last_corners(self) -> list[tuple[int, float]]: ...
