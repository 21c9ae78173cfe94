"""A policy as an ordered list of rules over named axes."""

import math
import operator
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.spaces import Axis

MAX_RULES = 1000
MAX_CONDITIONS = 64
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
SEEN, NOT_SEEN = "is seen", "is not seen"


class Clause(NamedTuple):
    """One condition of a rule."""

    axis: int
    test: str
    """SEEN, NOT_SEEN, or one of COMPARISONS, none of which holds for a value that is not seen."""
    value: float = 0.0

    def comparisons(self, axes: Sequence[Axis]) -> list[tuple[int, str, float]]:
        """Plain comparisons with 32-bit numbers that all hold when it does. Python and C both run these."""
        unseen = axes[self.axis].unseen
        if unseen is None:
            return [(self.axis, self.test, _single(self.value))]
        if self.test in (SEEN, NOT_SEEN):
            return [(self.axis, "!=" if self.test == SEEN else "==", _single(unseen))]
        comparison = self.axis, self.test, _single(self.value)
        if COMPARISONS[self.test](_single(unseen), _single(self.value)):
            return [(self.axis, "!=", _single(unseen)), comparison]
        return [comparison]

    def holds(self, axes: Sequence[Axis], states: NDArray[np.float32]) -> NDArray[np.bool_]:
        """For each row of `states`."""
        results = [COMPARISONS[test](states[:, axis], value) for axis, test, value in self.comparisons(axes)]
        holds: NDArray[np.bool_] = np.logical_and.reduce(results)
        return holds


class ListRule(NamedTuple):
    conditions: tuple[Clause, ...]
    action: int


@dataclass(frozen=True)
class RuleList:
    """The first rule whose conditions all hold gives the action. If none does, `otherwise` is the action.

    Numbers are compared as 32-bit floats, which is all that an AVR has.
    """

    axes: Sequence[Axis]
    actions: Sequence[str]
    rules: Sequence[ListRule]
    otherwise: int

    def __len__(self) -> int:
        """`otherwise` counts as a rule."""
        return len(self.rules) + 1

    def act(self, observation: Sequence[float]) -> int:
        state = array("f", observation)
        if len(state) != len(self.axes) or not math.isfinite(sum(state)):
            raise ValueError(f"rules need a finite number for each of {len(self.axes)} axes: {observation}")
        for comparisons, action in self._program:
            for axis, compare, value in comparisons:
                if not compare(state[axis], value):
                    break
            else:
                return action
        return self.otherwise

    def comparisons(self, rule: ListRule) -> list[tuple[int, str, float]]:
        return [each for condition in rule.conditions for each in condition.comparisons(self.axes)]

    @cached_property
    def _program(self) -> list[tuple[list[tuple[int, Callable[[float, float], bool], float]], int]]:
        return [
            ([(axis, COMPARISONS[test], value) for axis, test, value in self.comparisons(rule)], rule.action)
            for rule in self.rules
        ]


def _single(value: float) -> float:
    return array("f", [value])[0]
