"""Seeded normal draws, one at a time and cheaply."""

from array import array

import numpy as np


class Noise:
    def __init__(self, generator: np.random.Generator) -> None:
        self._generator = generator
        self._refill()

    def normal(self, deviation: float) -> float:
        if self._left == 0:
            self._refill()
        self._left -= 1
        return deviation * self._block[self._left]

    def _refill(self) -> None:
        self._left = 1024
        self._block = array("d", self._generator.standard_normal(self._left).tobytes())
