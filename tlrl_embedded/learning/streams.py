"""An episode's random numbers come from its stream, seed and number. No two uses share a stream."""

import numpy as np

TRAINING_STREAM = 0
EVALUATION_STREAM = 1
"""Whatever the seed, a policy is judged on episodes that it has not met."""
FITTING_STREAM = 2
"""The episodes that rules are fitted to."""
CHOOSING_STREAM = 3
"""Those that choose among lists of rules."""
DRIVING_STREAM = 4


def native_key(stream: int, seed: int, episodes: range) -> int:
    """Seeds a native loop, which adds each episode's number to it."""
    if episodes.step != 1:
        raise ValueError(f"episodes must follow one another, but {episodes} skips some")
    return int(np.random.SeedSequence([stream, seed]).generate_state(1, np.uint64)[0])
