"""The results of a run's episodes, and the measures that are taken of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

BLOCK = 10


class Result(NamedTuple):
    """How one episode went."""

    steps: int
    reward: float
    success: bool
    seconds: float
    """Robot time, which is 0 in a task with no robot."""


History = NDArray[np.void]
"""A row for each episode, with the columns of a Result: `history["success"]`."""

COLUMNS = np.dtype([(name, np.float64) for name in Result._fields])


def as_history(table: ArrayLike) -> History:
    """Names the columns of a table, or of a list of Results."""
    return np.ascontiguousarray(table, np.float64).reshape(-1).view(COLUMNS)


def as_table(history: History) -> NDArray[np.float64]:
    """The plain numbers, as files store them."""
    return np.ascontiguousarray(history).view(np.float64).reshape(-1, len(Result._fields))


def stored_history(table: NDArray[Any]) -> History:
    """Checks a table that was read from a file."""
    if table.dtype != np.float64 or table.shape[1:] != (len(Result._fields),):
        raise ValueError(f"its history is not a table of {', '.join(Result._fields)}")
    history = as_history(table)
    counts = np.array([history["steps"], history["seconds"]])
    if not (((counts >= 0) & (counts <= 2**53)).all() and np.isin(history["success"], (0, 1)).all()):
        raise ValueError("its history holds episodes that cannot have happened")
    return history


def recent_window(episodes: int) -> int:
    """How many of a run's episodes a moving success rate covers."""
    return min(max(10, episodes // 10), 2000)


def time_to_90(histories: Sequence[History]) -> float | None:
    """The seeds' mean robot time in seconds, at the end of the first block of 10 episodes in which
    their pooled success is at least 90%. None if no whole block gets there.
    """
    blocks = min(map(len, histories)) // BLOCK
    successes, seconds = (
        np.sum([history[name][: blocks * BLOCK] for history in histories], axis=0, dtype=float)
        .reshape(blocks, BLOCK)
        .sum(axis=1)
        for name in ("success", "seconds")
    )
    passed = np.flatnonzero(10 * successes >= 9 * BLOCK * len(histories))
    return float(seconds[: passed[0] + 1].sum() / len(histories)) if passed.size else None
