"""Scores a sweep's runs, and orders its combinations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.experiments.sweep import MEASURES
from tlrl_embedded.experiments.sweep.folder import SweepFolder
from tlrl_embedded.experiments.sweep.grid import Combination
from tlrl_embedded.experiments.sweep.run import Job
from tlrl_embedded.learning.history import History, time_to_90


class RankedCombination(NamedTuple):
    combination: Combination
    scores: dict[str, NDArray[np.float64]]
    """For each of MEASURES, a score for each seed."""
    seconds_to_90: float | None

    def mean(self, measure: str) -> float:
        return float(self.scores[measure].mean())

    def deviation(self, measure: str) -> float | None:
        """The sample standard deviation over seeds, which one seed does not have."""
        scores = self.scores[measure]
        return float(scores.std(ddof=1)) if len(scores) > 1 else None


def rank(grid: Sequence[Combination], folder: SweepFolder, measure: str) -> list[RankedCombination]:
    """The best first. The other measures break ties, and then the order given."""
    ranking = [_scored(combination, histories_of(combination, folder)) for combination in grid]
    return sorted(ranking, key=lambda entry: [-entry.mean(m) for m in (measure, *MEASURES)])


def histories_of(combination: Combination, folder: SweepFolder) -> list[History]:
    return [folder.load(Job(combination, seed)) for seed in combination.config.seed_range]


def _scored(combination: Combination, histories: Sequence[History]) -> RankedCombination:
    tenth = max(combination.config.episodes // 10, 1)
    scores = {
        "success": np.array([history["success"].mean() for history in histories]),
        "final": np.array([history["success"][-tenth:].mean() for history in histories]),
        "reward": np.array([history["reward"].mean() for history in histories]),
    }
    return RankedCombination(combination, scores, time_to_90(histories))
