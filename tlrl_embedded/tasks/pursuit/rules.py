"""A short rule list in place of a pursuit team's lower layer: from the way to the goal, a move."""

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.episodes import Environment, play_in_batches
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.learning.streams import CHOOSING_STREAM, EVALUATION_STREAM, FITTING_STREAM
from tlrl_embedded.rules.covering import learn_rules
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.tasks.pursuit.settings import MOVES
from tlrl_embedded.tasks.pursuit.team import Team

AXIS_NAMES, UNIT = ("dx", "dy"), "cells"
SHORTER_BUDGETS = (4, 6, 8, 12)
SLACK = (0.02, 0.05, 0.05)
"""What a shorter list may lose: in success, in agreement, and as a share of the steps."""


def distil_walking(team: Team, environment: Environment, seed: int, most_rules: int, trials: int) -> RuleList:
    """The shortest list that does about as well as the longest. Equally good moves would only pad it."""
    counts = _moves_made(team, environment, FITTING_STREAM, seed, trials)
    visits, size = counts.sum(axis=2), team.board[0]
    # A rare offset counts for more than its share, since one wrong move there can trap a hunter.
    merits = counts[visits > 0] / np.sqrt(visits[visits > 0, None])
    offsets = np.argwhere(visits) - (size - 1)
    axes = [Axis(name, 1 - size, size, 2 * size - 1, discrete=True, unit=UNIT) for name in AXIS_NAMES]

    def attempt(budget: int) -> tuple[RuleList, NDArray[np.float64]]:
        rules = learn_rules(
            axes, MOVES, offsets.astype(np.float32), merits.astype(np.float32), budget, [0, 1]
        )
        rows = environment.play_many(walking_by(rules, team), CHOOSING_STREAM, seed, range(trials))
        steps, success_rate = rows["steps"].mean(), rows["success"].mean()
        return rules, np.array([success_rate, _agreement(rules, team, counts), -np.log(steps + 1)])

    longest, standard = attempt(most_rules)
    for budget in SHORTER_BUDGETS:
        if budget < len(longest):
            rules, scores = attempt(budget)
            if (scores >= standard - SLACK).all():
                return rules
    return longest


def walking_agreement(rules: RuleList, team: Team, environment: Environment, seed: int, trials: int) -> float:
    """The share of the team's own moves, random ones aside, that the rules would have made."""
    return _agreement(rules, team, _moves_made(team, environment, EVALUATION_STREAM, seed, trials))


def walking_by(rules: RuleList, team: Team) -> Team:
    """The same team, with the rules for its lower layer."""
    if [(axis.name, axis.unit, axis.unseen) for axis in rules.axes] != [(n, UNIT, None) for n in AXIS_NAMES]:
        raise ValueError(f"the axes of pursuit's rules must be {' and '.join(AXIS_NAMES)}, in {UNIT}")
    if tuple(rules.actions) != MOVES:
        raise ValueError(f"the actions of pursuit's rules must be {', '.join(MOVES)}")
    return team.frozen().follow(_table(rules, team))


def _agreement(rules: RuleList, team: Team, counts: NDArray[np.int64]) -> float:
    return float(np.take_along_axis(counts, _table(rules, team)[..., None], axis=2).sum() / counts.sum())


def _table(rules: RuleList, team: Team) -> NDArray[np.intp]:
    offsets = range(1 - team.board[0], team.board[0])
    return np.array([[rules.act((dx, dy)) for dy in offsets] for dx in offsets])


def _moves_made(
    team: Team, environment: Environment, stream: int, seed: int, trials: int
) -> NDArray[np.int64]:
    player = team.frozen()
    for _ in play_in_batches(environment, player, stream, seed, range(trials)):
        pass
    if not player.greedy_moves.any():
        raise ValueError("the team made no move but random ones, so it has no rules to give")
    return player.greedy_moves
