"""A run's episodes as columns, and as the text of episodes.csv."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.history import History, Result

HEADING = ",".join(("seed", "episode", *Result._fields)).encode()
_FORMATS = {"steps": ".0f", "reward": ".10g", "success": ".0f", "seconds": ".3f"}


def episode_columns(histories: Mapping[int, History]) -> dict[str, NDArray[Any]]:
    """From each seed's history. Episodes count from 1."""
    lengths, rows = list(map(len, histories.values())), np.concatenate(list(histories.values()))
    return {
        "seed": np.repeat(list(histories), lengths),
        "episode": np.concatenate([np.arange(1, length + 1) for length in lengths]),
        **{name: rows[name].astype(kind) for name, kind in Result.__annotations__.items()},
    }


class EpisodeTable:
    """A run can have millions of rows and is saved often, so each row is put into words only once."""

    def __init__(self) -> None:
        self._texts: defaultdict[int, io.StringIO] = defaultdict(io.StringIO)
        self._written: Counter[int] = Counter()

    def update(self, histories: Mapping[int, History]) -> bool:
        """Whether the table has changed."""
        changed = not self._texts
        for seed, history in histories.items():
            new = history[self._written[seed] :]
            columns = (_spelt(new[name], _FORMATS[name]) for name in Result._fields)
            rows = zip(repeat(str(seed)), count(self._written[seed] + 1), *columns)
            csv.writer(self._texts[seed], lineterminator="\n").writerows(rows)
            self._written[seed] = len(history)
            changed |= len(new) > 0
        return changed

    def encode(self) -> bytes:
        return b"".join([HEADING, b"\n", *(text.getvalue().encode() for text in self._texts.values())])


def _spelt(values: NDArray[np.float64], form: str) -> list[str]:
    """A column has few distinct values."""
    distinct, places = np.unique(values, return_inverse=True)
    texts: list[str] = np.array([format(value, form) for value in distinct.tolist()], object)[places].tolist()
    return texts
