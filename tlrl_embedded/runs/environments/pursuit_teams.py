"""New teams for pursuit. That of hmrl-rules walks by rules, which C4.5 draws from an hmrl team's moves."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.team import Team
from tlrl_embedded.learning.team_layers import NO_MOVE
from tlrl_embedded.rules import C45, RuleSet
from tlrl_embedded.runs.batches import play_in_batches
from tlrl_embedded.runs.environments.pursuit import PursuitEnvironment
from tlrl_embedded.runs.streams import TRAINING_STREAM

TEACHING_TRIALS = 1000  # the teacher's last, whose moves are the examples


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
) -> tuple[Team, NDArray[np.float64]]:
    """An hmrl team whose `greedy_moves` are those of its last trials, and a Result for each trial.

    As in the paper, it is the team that training hmrl with the same seed gives.
    """
    teacher = Team.new("hmrl", environment.settings, **tuning)
    trials = range(environment.settings.teacher_trials)
    rows: list[NDArray[np.float64]] = []
    for part in trials[:-TEACHING_TRIALS], trials[-TEACHING_TRIALS:]:
        teacher.greedy_moves[:] = 0
        rows += play_in_batches(environment, teacher, TRAINING_STREAM, seed, part)
    return teacher, np.concatenate(rows)
