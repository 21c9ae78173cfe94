"""Quinlan's C4.5 decision tree, with the defaults of Weka's J48."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tlrl_embedded._core.c45 import Grower, classify
from tlrl_embedded.learning.checks import real, whole
from tlrl_embedded.rules.examples import (
    MAX_VALUES,
    MAX_WEIGHT,
    Categories,
    Examples,
    as_table,
    encode,
    read_examples,
)
from tlrl_embedded.rules.rule_set import Condition, Rule, RuleSet

LEAF = -1
MANY_CATEGORIES = 0.3  # for each row


class _Tree(NamedTuple):
    nodes: NDArray[np.void]
    tallies: NDArray[np.void]
    category_counts: NDArray[np.int32]
    categories: Categories
    classes: NDArray[Any]


class _Branch(NamedTuple):
    depth: int
    test: Condition | None
    """What leads to it. None for the root."""
    leaf: Rule | None
    """Its class, weight and errors, if it is a leaf."""


class C45:
    """Columns of text are nominal, and so are those that `nominal` lists. The rest are numeric.

    `None`, NaN and "?" are missing values. A row that lacks a tested value goes partly down each branch.

    A lower `confidence` prunes more. A test must send `min_leaf` of weight down two of its branches.
    """

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_leaf: float = 2,
        prune: bool = True,
        subtree_raising: bool = True,
        nominal: Iterable[int] = (),
    ) -> None:
        self.confidence = real("confidence", confidence, 1e-12, 0.5)
        self.min_leaf = real("min_leaf", min_leaf, 1e-3, MAX_WEIGHT)
        self.prune, self.subtree_raising = prune, subtree_raising
        if not isinstance(nominal, Iterable):
            raise ValueError(f"nominal must be a list of column numbers, not {nominal!r}")
        self.nominal = frozenset(whole("a column in nominal", column, 0, MAX_VALUES) for column in nominal)
        self._fitted: _Tree | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:  # noqa: N803
        """A row of weight 3 counts as three such rows."""
        examples = read_examples(X, y, sample_weight, self.nominal)
        columns, labels, weights, classes, categories = examples
        total = weights.sum()
        if total < 2 * self.min_leaf <= len(weights):
            raise ValueError(
                f"sample_weight sums to {total:g}, too little for two leaves of {self.min_leaf:g}; "
                "weights count as rows, so scale them up"
            )
        counts = np.array([len(categories.get(i, ())) for i in range(len(columns))], dtype=np.int32)
        # An attribute that is nearly a name for each row has a gain that would bar all the others.
        modest = counts < MANY_CATEGORIES * total
        grower = Grower(columns, counts, labels, weights, len(classes), self.min_leaf)
        grower.grow((modest | ~modest.any()).astype(np.uint8))
        _lower_thresholds(grower.nodes, examples)
        if self.prune:
            grower.prune(self.confidence, -NormalDist().inv_cdf(self.confidence), self.subtree_raising)
        self._fitted = _Tree(grower.nodes.copy(), grower.tallies, counts, categories, classes)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:  # noqa: N803
        """A category that training never saw gets the commonest class of the node that tests it."""
        nodes, tallies, counts, categories, classes = self._tree
        table = as_table(X)
        if table.shape[1] != len(counts):
            raise ValueError(f"the tree takes rows of {len(counts)} attributes, not {table.shape[1]}")
        return classes[classify(nodes, tallies, counts, len(classes), encode(table, categories))]

    @property
    def n_leaves(self) -> int:
        return sum(branch.leaf is not None for branch in self._branches())

    def rules(self) -> RuleSet:
        """A rule for each leaf that training reached, with at most one condition on each attribute."""
        rules = []
        paths: list[dict[int, Condition]] = [{}]
        for depth, test, leaf in self._branches():
            if test is not None:
                path = paths[depth - 1]
                paths[depth:] = [{**path, test.attribute: _both(path.get(test.attribute, test), test)}]
            if leaf is not None and leaf.weight > 0:
                rules.append(replace(leaf, conditions=tuple(paths[depth].values())))
        return RuleSet(tuple(rules), tuple(self._tree.classes.tolist()))

    def describe(self, names: Sequence[str] | None = None) -> str:
        """The tree as indented text. A leaf shows its class, its weight and any errors."""
        width = len(self._tree.category_counts)
        names = [f"x{i}" for i in range(width)] if names is None else names
        if len(names) != width:
            raise ValueError(f"names must name each of the {width} attributes, not {len(names)}")
        lines = []
        for depth, test, leaf in self._branches():
            line = "" if test is None else "|   " * (depth - 1) + f"{names[test.attribute]} {_relation(test)}"
            if leaf is not None:
                line += (
                    f": {leaf.then} ({leaf.weight:.10g}" + f"/{leaf.errors:.10g}" * (leaf.errors > 0) + ")"
                )
            lines.append(line)
        return "\n".join(filter(None, lines))

    @property
    def _tree(self) -> _Tree:
        if self._fitted is None:
            raise ValueError("this C45 has no tree yet; call fit first")
        return self._fitted

    def _branches(self) -> Iterator[_Branch]:
        """Depth first."""
        nodes, _, _, categories, classes = self._tree
        pending: list[tuple[int, int, Condition | None]] = [(0, 0, None)]
        while pending:
            at, depth, test = pending.pop()
            threshold, weight, errors, attribute, children, label, *_ = nodes.item(at)
            if attribute == LEAF:
                yield _Branch(depth, test, Rule((), classes.item(label), weight, errors))
                continue
            yield _Branch(depth, test, None)
            if attribute in categories:
                tests = [Condition(attribute, equals=category) for category in categories[attribute]]
            else:
                tests = [Condition(attribute, at_most=threshold), Condition(attribute, above=threshold)]
            pending += reversed([(children + i, depth + 1, test) for i, test in enumerate(tests)])


def _lower_thresholds(nodes: NDArray[np.void], examples: Examples) -> None:
    """C4.5 moves each threshold down to a value that occurs in the table."""
    for attribute in set(nodes["attribute"].tolist()) - {LEAF, *examples.categories}:
        values, tests = np.sort(examples.columns[attribute]), nodes["attribute"] == attribute
        nodes["threshold"][tests] = values[np.searchsorted(values, nodes["threshold"][tests], "right") - 1]


def _both(first: Condition, second: Condition) -> Condition:
    return replace(second, above=max(first.above, second.above), at_most=min(first.at_most, second.at_most))


def _relation(test: Condition) -> str:
    if test.equals is not None:
        return f"= {test.equals}"
    return f"<= {test.at_most}" if test.above == -np.inf else f"> {test.above}"
