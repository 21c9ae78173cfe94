"""The methods of pursuit. hmrl-rules walks by rules, which C4.5 draws from an hmrl team's moves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.archive import Archive
from tlrl_embedded.learning.episodes import Environment, play_in_batches
from tlrl_embedded.learning.history import History
from tlrl_embedded.learning.methods import Method, TdSettings
from tlrl_embedded.learning.streams import TRAINING_STREAM
from tlrl_embedded.model.settings import Settings
from tlrl_embedded.rules import C45, RuleSet
from tlrl_embedded.tasks.pursuit.environment import PursuitEnvironment
from tlrl_embedded.tasks.pursuit.layers import NO_MOVE, TUNING, table_sizes
from tlrl_embedded.tasks.pursuit.settings import PursuitSettings
from tlrl_embedded.tasks.pursuit.team import Team

TEACHING_TRIALS = 1000  # the teacher's last, whose moves are the examples


class TeamSettings(TdSettings):
    prior: float | None = None
    memory: int | None = None


class TeamMethod(Method):
    """Any of `layers.TUNING`, on one grid. Even one that learns nothing has a team, to keep its places."""

    def __init__(self, name: str, pursuit: PursuitSettings) -> None:
        super().__init__(name)
        self.settings = TeamSettings if TUNING[name] else Settings
        self.sample_efficient, self.deliberate = name == "efficient", name != "random"
        self._pursuit = pursuit

    def build(self, environment: Environment, seed: int, settings: Mapping[str, Any]) -> Team:
        return new_team(self.name, PursuitEnvironment(self._pursuit), seed, settings)

    def resolve(self, environment: Environment, settings: Mapping[str, Any]) -> Mapping[str, float]:
        """Building a team could mean training its teacher."""
        return Team.new(self.name, self._pursuit, **settings).tuning

    def check_memory(self, seeds: int) -> None:
        table_sizes(self.name, self._pursuit, seeds)

    def restore(self, archive: Archive, actions: int, settings: Mapping[str, Any]) -> Team:
        return Team.from_archive(archive, self.name, self._pursuit, settings)


def new_team(
    method: str,
    environment: PursuitEnvironment,
    seed: int,
    tuning: Mapping[str, float],
    teacher: Team | None = None,
) -> Team:
    """`teacher`, from `train_teacher`, saves training one."""
    team = Team.new(method, environment.settings, **tuning)
    if method != "hmrl-rules":
        return team
    teacher = teacher or train_teacher(environment, seed, tuning)[0]
    rules = fit_moves(teacher.greedy_moves).rules()
    return team.follow(move_table(rules, environment.settings.size))


def fit_moves(greedy_moves: NDArray[np.int64]) -> C45:
    """A tree from (dx, dy) to the move's number, fitted to a team's `greedy_moves`."""
    seen = np.argwhere(greedy_moves)
    if not len(seen):
        raise ValueError("the team made no move but random ones, so it has no rules to give; lower epsilon")
    return C45().fit(seen[:, :2] - len(greedy_moves) // 2, seen[:, 2], greedy_moves[tuple(seen.T)])


def move_table(rules: RuleSet, size: int) -> NDArray[np.int8]:
    """What the rules say at each offset, for `Team.follow`."""
    offsets = range(1 - size, size)
    matches = [[rules.match((dx, dy)) for dy in offsets] for dx in offsets]
    return np.array([[NO_MOVE if rule is None else rule.then for rule in row] for row in matches], np.int8)


def train_teacher(
    environment: PursuitEnvironment, seed: int, tuning: Mapping[str, float]
) -> tuple[Team, History]:
    """An hmrl team whose `greedy_moves` are those of its last trials, and a Result for each trial.

    As in the paper, it is the team that training hmrl with the same seed gives.
    """
    teacher = Team.new("hmrl", environment.settings, **tuning)
    trials = range(environment.settings.teacher_trials)
    rows: list[History] = []
    for part in trials[:-TEACHING_TRIALS], trials[-TEACHING_TRIALS:]:
        teacher.greedy_moves[:] = 0
        rows += play_in_batches(environment, teacher, TRAINING_STREAM, seed, part)
    return teacher, np.concatenate(rows)
