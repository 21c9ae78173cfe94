"""Learns a short rule list from states and the merit of each action in them.

It starts from the best single action, and keeps inserting the rule that adds the most merit.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.rules.rule_list import NOT_SEEN, SEEN, Clause, ListRule, RuleList

Floats = NDArray[np.float32]

CONDITIONS_A_RULE = 4
THRESHOLDS_AN_AXIS, MOST_THRESHOLDS, MOST_LABELS = 32, 300, 500
ACTIONS_TRIED = 6
LEAST_GAIN = 0.002
"""The share of all the merit at stake that a rule must add to be worth reading."""
LENIENCE = (0.15, 0.4, 1.0, 1.0)
"""What harm counts for while each condition is first chosen: later conditions can still cut it away."""


def learn_rules(
    axes: Sequence[Axis],
    actions: Sequence[str],
    states: Floats,
    merits: Floats,
    most_rules: int,
    telling: Sequence[int],
    least_gain: float = LEAST_GAIN,
) -> RuleList:
    """`merits` is (states, actions). Only the `telling` axes are tested."""
    search = _Search(axes, states, merits, telling)
    least_gain *= float(np.ptp(merits, axis=1).sum())
    # Polishing may drop a rule to make room for a better one, but not for ever.
    for _ in range(2 * most_rules):
        if len(search.rule_list(actions)) >= most_rules or not search.insert_best(least_gain):
            break
        search.polish(least_gain)
    return search.rule_list(actions)


class _Tally:
    """Sums weights over each condition's states, by way of the few cells that conditions cut an axis into."""

    def __init__(self, states: Floats, holds: NDArray[np.bool_], axis_of: NDArray[np.intp]) -> None:
        axes = np.unique(axis_of)
        self._cells = np.empty((len(states), len(axes)), np.intp)
        tables, count = [np.zeros((len(holds), 0), bool)], 0
        for column, axis in enumerate(axes):
            order, own = np.argsort(states[:, axis]), axis_of == axis
            opens_a_cell = np.r_[True, np.diff(holds[own][:, order]).any(axis=0)]
            self._cells[order, column] = count + opens_a_cell.cumsum() - 1
            tables.append(holds[:, order[opens_a_cell]] & own[:, None])
            count += opens_a_cell.sum()
        self._condition, self._cell = np.nonzero(np.hstack(tables))
        self._conditions, self._count = len(holds), count

    def sums(self, rows: NDArray[np.intp], weights: Floats) -> NDArray[Any]:
        by_cell = np.bincount(self._cells[rows].ravel(), weights.repeat(self._cells.shape[1]), self._count)
        return np.bincount(self._condition, by_cell[self._cell], self._conditions)


class _Search:
    """A rule is an action and a row of indices into `conditions`, where 0 is one that always holds."""

    def __init__(self, axes: Sequence[Axis], states: Floats, merits: Floats, telling: Sequence[int]) -> None:
        thresholds = max(3, min(THRESHOLDS_AN_AXIS, MOST_THRESHOLDS // len(telling)))
        offered = [each for i in telling for each in _conditions(i, axes[i], states[:, i], thresholds)]
        self._axes, self._conditions = axes, dict(enumerate(offered, 1))
        self._holds = np.array([np.ones(len(states), bool), *(c.holds(axes, states) for c in offered)])
        self._tally = _Tally(states, self._holds[1:], np.array([c.axis for c in offered]))
        self._merits = np.ascontiguousarray(merits.T)
        self._rules: list[tuple[NDArray[np.intp], int]] = []
        self._otherwise = int(self._merits.sum(axis=1).argmax())

    def rule_list(self, actions: Sequence[str]) -> RuleList:
        rules = [
            ListRule(tuple(sorted((self._conditions[i] for i in box if i), key=_reading_order)), action)
            for box, action in self._rules
        ]
        return RuleList(self._axes, actions, rules, self._otherwise)

    def insert_best(self, least_gain: float) -> bool:
        """Grows a rule for each promising action at the top, the middle and the end, and keeps the best."""
        deciding, earned = self._outcome()
        changes = self._merits - earned
        promising = np.argsort(-np.maximum(changes, 0).sum(axis=1), kind="stable")[:ACTIONS_TRIED]
        places = sorted({0, len(self._rules) // 2, len(self._rules)})
        trials = [(action, place) for action in promising for place in places]
        boxes = [self._grow(changes[action] * (deciding >= place)) for action, place in trials]
        best = least_gain, 0, 0
        for trial, (box, (action, _)) in enumerate(zip(boxes, trials, strict=True)):
            by_rule = np.bincount(deciding, changes[action] * self._covers(box), len(self._rules) + 1)
            by_place = by_rule[::-1].cumsum()[::-1]
            if box.any() and by_place.max() > best[0]:
                best = by_place.max(), trial, int(by_place.argmax())
        gain, trial, place = best
        if gain > least_gain:
            self._rules.insert(place, (boxes[trial], int(trials[trial][0])))
        return bool(gain > least_gain)

    def polish(self, least_gain: float) -> None:
        """A new rule changes what the others are for: choose their conditions again, and drop idle ones."""
        for place in reversed(range(len(self._rules))):
            box, action = self._rules.pop(place)
            deciding, earned = self._outcome()
            changes = (self._merits[action] - earned) * (deciding >= place)
            for slot in range(CONDITIONS_A_RULE):
                self._choose(box, slot, changes)
            for slot in range(CONDITIONS_A_RULE):
                if (self._covers(np.delete(box, slot)) == self._covers(box)).all():
                    box[slot] = 0
            if not box.any():  # It takes every state that reaches it.
                self._rules, self._otherwise = self._rules[:place], action
            elif changes[self._covers(box)].sum() > least_gain / 2:
                self._rules.insert(place, (box, action))

    def _grow(self, changes: Floats) -> NDArray[np.intp]:
        """The conditions whose states have the greatest sum of changes in merit."""
        box = np.zeros(CONDITIONS_A_RULE, np.intp)
        for slot, lenience in enumerate(LENIENCE):
            self._choose(box, slot, np.maximum(changes, lenience * changes))
        for slot in range(CONDITIONS_A_RULE):
            self._choose(box, slot, changes)
        return box

    def _choose(self, box: NDArray[np.intp], slot: int, changes: Floats) -> None:
        """Sets one condition to the best, given the others."""
        box[slot] = 0
        rows = np.flatnonzero(self._covers(box) & (changes != 0))
        sums = np.append(changes[rows].sum(dtype=float), self._tally.sums(rows, changes[rows]))
        # A condition must earn its place on the page.
        sums[0] += 0.01 * abs(sums.max())
        box[slot] = sums.argmax()

    def _covers(self, box: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.asarray(self._holds[box].all(axis=0))

    def _outcome(self) -> tuple[NDArray[np.intp], Floats]:
        """For each state, the place of the rule that decides it, and the merit of that rule's action."""
        covered = [*(self._covers(box) for box, _ in self._rules), self._holds[0]]
        deciding = np.argmax(covered, axis=0)
        actions = np.array([*(action for _, action in self._rules), self._otherwise])
        return deciding, self._merits[actions[deciding], np.arange(len(deciding))]


def _conditions(index: int, axis: Axis, values: Floats, thresholds: int) -> list[Clause]:
    """Thresholds are round numbers: the edges of a coarse mesh, and quantiles of what was seen."""
    conditions = []
    if axis.unseen is not None:
        conditions += [Clause(index, SEEN), Clause(index, NOT_SEEN)]
        values = values[values != np.float32(axis.unseen)]
    if not len(values):
        return conditions
    cuts = np.quantile(values, np.linspace(0, 1, thresholds + 2)[1:-1], method="nearest").tolist()
    if axis.discrete:
        labels, counts = np.unique(values, return_counts=True)
        commonest = labels[np.argsort(-counts, kind="stable")[:MOST_LABELS]]
        conditions += [Clause(index, "==", float(str(label))) for label in commonest]
        cuts = [float(str(np.float32(cut))) for cut in cuts]
    else:
        span = min(axis.high - axis.low, float(np.ptp(values)) or math.inf)
        if axis.bins <= thresholds:
            edges = np.linspace(axis.low, axis.high, axis.bins + 1)[1:-1].tolist()
            cuts = edges + [cut for cut in cuts if all(abs(cut - edge) > span / 40 for edge in edges)]
        cuts = [round(cut, math.ceil(-math.log10(span / 50))) for cut in cuts]
    return conditions + [Clause(index, test, cut) for cut in sorted(set(cuts)) for test in ("<", ">=")]


def _reading_order(condition: Clause) -> tuple[int, float]:
    return condition.axis, condition.value
