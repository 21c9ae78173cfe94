import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.kernel import Kernel

class Walker(Kernel):
    def __init__(
        self,
        layout: object,
        entries: NDArray[np.float64],
        counts: NDArray[np.int64],
        gamma: float,
        epsilon: float,
        optimism: float,
        sidesteps: bool,
        looks_ahead: bool,
    ) -> None: ...
