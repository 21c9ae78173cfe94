"""How much robot time a method needs, by one measure for all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLOCK = 10


def time_to_90(histories: Sequence[NDArray[np.floating[Any]]]) -> float | None:
    """The seeds' mean robot time in seconds, at the end of the first block of 10 episodes in which
    their pooled success is at least 90%. None if no whole block gets there.

    A history has a row of `Result` for each episode.
    """
    blocks = min(map(len, histories)) // BLOCK
    totals = np.sum([history[: blocks * BLOCK, 2:] for history in histories], axis=0, dtype=float)
    successes, seconds = totals.reshape(blocks, BLOCK, 2).sum(axis=1).T
    passed = np.flatnonzero(10 * successes >= 9 * BLOCK * len(histories))
    return float(seconds[: passed[0] + 1].sum() / len(histories)) if passed.size else None
