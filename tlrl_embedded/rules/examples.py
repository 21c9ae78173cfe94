"""Checks a table of examples, and turns it into the numbers that the tree's kernel takes."""

import math
from collections.abc import Collection, Mapping
from numbers import Real
from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_VALUES = 200_000_000
MAX_KINDS = 10_000  # of classes, or of one attribute's categories
MAX_WEIGHT = 1e15
UNKNOWN = -1

Categories = Mapping[int, tuple[Any, ...]]
"""The values of each nominal attribute, by its column."""


class Examples(NamedTuple):
    columns: NDArray[np.float64]
    """One for each attribute. A category is its index."""
    labels: NDArray[np.int32]
    weights: NDArray[np.float64]
    classes: NDArray[Any]
    categories: Categories


def read_examples(
    rows: ArrayLike, labels: ArrayLike, weights: ArrayLike | None, nominal: Collection[int]
) -> Examples:
    """Rows of no weight are left out."""
    table, answers = as_table(rows), _as_array(labels)
    count, width = table.shape
    if answers.shape != (count,):
        raise ValueError(
            f"y must hold one class for each of X's {count:,} rows, but has shape {answers.shape}"
        )
    if not count:
        raise ValueError("X has no rows to learn from")
    if outside := [column for column in nominal if column >= width]:
        raise ValueError(f"nominal names column {outside[0]}, but X's columns are 0 to {width - 1}")
    amounts = np.ones(count) if weights is None else _checked_weights(weights, count)
    if not amounts.all():
        table, answers, amounts = (array[amounts > 0] for array in (table, answers, amounts))
    categories = {
        column: tuple(_kinds(f"column {column} of X", table[:, column]).tolist())
        for column in range(width)
        if column in nominal or isinstance(table[0, column], str)
    }
    classes = _kinds("y", answers)
    codes = np.searchsorted(classes, answers).astype(np.int32)
    return _merged(Examples(encode(table, categories, "F").T, codes, amounts, classes, categories))


def as_table(rows: ArrayLike) -> NDArray[Any]:
    table = _as_array(rows)
    if table.ndim != 2 or not table.shape[1]:
        raise ValueError(f"X must be a list of equally long rows of attributes, but has shape {table.shape}")
    if table.size > MAX_VALUES:
        raise ValueError(f"X holds {table.size:,} values, and the limit is {MAX_VALUES:,}")
    return table


def encode(table: NDArray[Any], categories: Categories, order: Any = "C") -> NDArray[np.float64]:
    if table.dtype != object and not categories:
        numbers = np.asarray(table, dtype=float, order=order)
    else:
        numbers = np.empty(table.shape, order=order)
        for column, values in enumerate(table.T):
            if column in categories:
                codes = {category: code for code, category in enumerate(categories[column])}
                numbers[:, column] = [codes.get(value, UNKNOWN) for value in values.tolist()]
            elif table.dtype == object:
                numbers[:, column] = [
                    value if isinstance(value, Real | np.bool_) else np.nan for value in values
                ]
            else:
                numbers[:, column] = values
    if not np.isfinite(numbers).all():
        row, column = np.argwhere(~np.isfinite(numbers))[0].tolist()
        value = brief(table.item(row, column))
        raise ValueError(f"column {column} of X is numeric, so it must hold finite numbers, not {value}")
    return numbers


def _as_array(values: ArrayLike) -> NDArray[Any]:
    """Numbers beside text stay numbers."""
    try:
        array = np.asarray(values)
    except ValueError:  # ragged, which the shape will show
        return np.asarray(values, dtype=object)
    return array if array.dtype.kind in "biuf" else np.asarray(values, dtype=object)


def _checked_weights(weights: ArrayLike, count: int) -> NDArray[np.float64]:
    given = _as_array(weights)
    if given.shape != (count,) or given.dtype == object:
        raise ValueError(f"sample_weight must hold one number for each of X's {count:,} rows")
    amounts = given.astype(float)
    if not (amounts.min() >= 0 and 0 < amounts.max() <= MAX_WEIGHT):
        raise ValueError(f"sample_weight must hold numbers from 0 to {MAX_WEIGHT:g}, and not only 0")
    return amounts


def _kinds(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """The distinct values, in order."""
    if values.dtype == object:
        items = values.tolist()
        wanted = str if isinstance(items[0], str) else Real
        for kind in set(map(type, items)):
            if not issubclass(kind, wanted):
                stray = next(item for item in items if type(item) is kind)
                raise ValueError(f"{name} must be all text or all numbers, but holds {brief(stray)}")
        values = np.array(list(set(items)))
    kinds = np.unique(values)
    if kinds.dtype.kind == "f" and not np.isfinite(kinds).all():
        raise ValueError(f"{name} holds a number that is not finite")
    if len(kinds) > MAX_KINDS:
        raise ValueError(f"{name} has {len(kinds):,} different values, and the limit is {MAX_KINDS:,}")
    return kinds


def _merged(examples: Examples) -> Examples:
    """Where whole numbers span fewer cells than there are rows, equal rows become one heavier row."""
    columns = examples.columns
    lows = columns.min(axis=1)
    spans = [high - low + 1 for low, high in zip(lows.tolist(), columns.max(axis=1).tolist(), strict=True)]
    if math.prod(spans) * len(examples.classes) > len(examples.labels):
        return examples
    cells = examples.labels.astype(np.intp)
    for column, low, span in zip(columns, lows, spans, strict=True):
        if (np.rint(column) != column).any():
            return examples
        cells *= int(span)
        cells += (column - low).astype(np.intp)
    weights = np.bincount(cells, examples.weights)
    filled = np.flatnonzero(weights)
    labels, *offsets = np.unravel_index(filled, (len(examples.classes), *map(int, spans)))
    return examples._replace(
        columns=np.array(offsets) + lows[:, None],
        labels=labels.astype(np.int32),
        weights=weights[filled].astype(float),
    )
