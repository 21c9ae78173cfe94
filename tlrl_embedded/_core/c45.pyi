import numpy as np
from numpy.typing import NDArray

class Grower:
    def __init__(
        self,
        columns: NDArray[np.float64],
        categories: NDArray[np.int32],
        labels: NDArray[np.int32],
        weights: NDArray[np.float64],
        classes: int,
        min_leaf: float,
    ) -> None: ...
    @property
    def nodes(self) -> NDArray[np.void]: ...
    @property
    def tallies(self) -> NDArray[np.void]: ...
    def grow(self, averaged: NDArray[np.uint8]) -> None: ...
    def prune(self, confidence: float, z: float, raising: bool) -> None: ...

def classify(
    nodes: NDArray[np.void],
    tallies: NDArray[np.void],
    categories: NDArray[np.int32],
    classes: int,
    rows: NDArray[np.float64],
) -> NDArray[np.int32]: ...
