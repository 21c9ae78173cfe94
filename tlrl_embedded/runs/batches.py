"""Cuts a run's episodes into batches, between which it can report, save and stop."""

import math
import time
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.episodes import Environment, Player

BATCH_SECONDS = 0.02
GROWTH = 8


def play_in_batches(
    environment: Environment,
    agent: Player,
    stream: int,
    seed: int,
    episodes: range,
    seconds: float = math.inf,
) -> Iterator[NDArray[np.float64]]:
    """No batch begins after `seconds`. A native loop's batches grow to last BATCH_SECONDS.

    Any other plays one episode at a time: it may raise, and no finished episode must be lost with it.
    """
    size, until = 1, time.monotonic() + seconds
    while episodes:
        started = time.monotonic()
        rows = environment.play_many(agent, stream, seed, episodes[:size])
        episodes = episodes[size:]
        if environment.releases_gil:
            elapsed = max(time.monotonic() - started, BATCH_SECONDS / GROWTH)
            size = max(1, int(size * BATCH_SECONDS / elapsed))
        yield rows
        environment.raise_if_halted()
        if time.monotonic() >= until:
            break
