"""What one of the papers' experiments runs, and what it has to show."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from tlrl_embedded.experiments.tables import Table
from tlrl_embedded.learning.history import History, Result
from tlrl_embedded.tasks.config import Config


class Findings(NamedTuple):
    text: str
    """To print."""
    table: Table
    """The same figures, to save."""
    pictures: Mapping[str, Callable[[Path], None]]
    """By its file's name, what draws each."""


class Trained(NamedTuple):
    """All that is kept of one seed of one method."""

    history: History
    evidence: Any = None
    """What the experiment draws a picture from."""

    @classmethod
    def of(cls, history: History, evidence: Any) -> Self:
        """In single precision, since an experiment holds millions of episodes."""
        return cls(history.astype([(name, np.float32) for name in Result._fields]), evidence)


class Experiment(NamedTuple):
    methods: tuple[str, ...]
    seeds: int
    episodes: int
    train: Callable[[Sequence[Config]], Iterator[dict[str, Trained]]]
    """Gives results by method, and each method's seeds in order. They learn just what `train` would."""
    findings: Callable[[Config, Mapping[str, Sequence[Trained]]], Findings]
    picture: str
    """The name of each method's own picture, with {} for the method."""
