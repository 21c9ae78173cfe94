"""The text of episodes.csv. A run can have millions of rows, but few distinct values in a column."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

_HEADER = b"seed,episode,steps,reward,success,seconds\n"
_FORMATS = (b"%.0f,", b"%.10g,", b"%.0f,", b"%.3f\n")


def episode_table(histories: Mapping[int, NDArray[np.float64]]) -> bytes:
    """From each seed's rows of Result."""
    longest = max(map(len, histories.values()))
    numbers = np.array([b"%d," % number for number in range(1, longest + 1)], dtype=bytes)
    parts = [_HEADER]
    for seed, history in histories.items():
        columns = [np.full(len(history), b"%d," % seed), numbers[: len(history)]]
        for values, form in zip(history.T, _FORMATS, strict=True):
            distinct = np.unique(values)
            texts = np.array([form % value for value in distinct.tolist()], dtype=bytes)
            columns.append(texts[distinct.searchsorted(values)])
        # Each column has a fixed width, padded with NULs.
        parts.append(np.rec.fromarrays(columns).tobytes().translate(None, b"\0"))
    return b"".join(parts)
