import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.kernel import Kernel

class SarsaKernel(Kernel):
    traced: NDArray[np.int32]
    def __init__(
        self,
        layout: object,
        entries: NDArray[np.float64],
        actions: int,
        gamma: float,
        epsilon: float,
        optimism: float,
        fading: NDArray[np.float64],
    ) -> None: ...
