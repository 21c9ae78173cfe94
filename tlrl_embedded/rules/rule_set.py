"""A C4.5 tree as if-then rules over a table's columns. For a policy's rules, see `rule_list`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tlrl_embedded.rules.examples import is_missing


@dataclass(frozen=True)
class Condition:
    """`above < value <= at_most`, or for a nominal attribute `value == equals`. Never a missing value."""

    attribute: int
    above: float = -math.inf
    at_most: float = math.inf
    equals: str | float | None = None

    def holds(self, row: Sequence[Any]) -> bool:
        value = row[self.attribute]
        if is_missing(value):
            return False
        return bool(self.above < value <= self.at_most if self.equals is None else value == self.equals)


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    then: Any
    weight: float = 0
    """Of the training rows that it covers."""
    errors: float = 0
    """The weight of those that it gets wrong."""

    def fits(self, row: Sequence[Any]) -> bool:
        return all(condition.holds(row) for condition in self.conditions)


@dataclass(frozen=True)
class RuleSet:
    """The first rule that fits decides."""

    rules: tuple[Rule, ...]
    actions: tuple[Any, ...]
    """What a random choice is made from."""

    def match(self, row: Sequence[Any]) -> Rule | None:
        return next((rule for rule in self.rules if rule.fits(row)), None)

    def infer(self, row: Sequence[Any], rng: np.random.Generator, epsilon: float = 0) -> Any:
        """A random action with probability `epsilon`, and whenever no rule fits."""
        rule = None if rng.random() < epsilon else self.match(row)
        return self.actions[rng.integers(len(self.actions))] if rule is None else rule.then
