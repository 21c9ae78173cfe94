"""The pursuit paper's two measures over spans of trials: its own figures, and ours."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.history import History

Span = tuple[int, int]
"""The first and last trial, counting from 1."""


class Score(NamedTuple):
    safe: float
    """The percentage of trials that ended in the safe target's capture."""
    steps: float
    safe_sd: float | None = None
    """The standard deviation between seeds, where there are several."""
    steps_sd: float | None = None


Scores = Mapping[str, Mapping[Span, Score]]
"""By method and span."""

SPANS = (1, 200), (201, 2000), (2001, 17_000), (17_001, 20_000)
# Igaue and Ichimura's tables 1 and 2. The steps are their column of actions.
_PUBLISHED = {
    "hmrl": ((53.7, 999.1), (73.4, 403.7), (89.7, 119.7), (90.6, 77.7)),
    "hmrl-no-atfield": ((53.1, 958.6), (74.8, 358.5), (86.4, 104.9), (84.7, 66.6)),
    "hmrl-rules": ((56.5, 543.4), (85.7, 195.6), (92.2, 69.3), (91.4, 54.6)),
}
PAPER: Scores = {
    method: {span: Score(*figures) for span, figures in zip(SPANS, row, strict=True)}
    for method, row in _PUBLISHED.items()
}


def by_seed(histories: Sequence[History], span: Span) -> NDArray[np.float64]:
    """A row of each seed's safe percentages, and one of their mean steps."""
    success, steps = (
        np.array([history[name][span[0] - 1 : span[1]].mean(dtype=float) for history in histories])
        for name in ("success", "steps")
    )
    return np.array([100 * success, steps])


def score(histories: Sequence[History], span: Span) -> Score:
    seeds = by_seed(histories, span)
    return Score(*seeds.mean(axis=1), *(seeds.std(axis=1, ddof=1) if len(histories) > 1 else ()))
