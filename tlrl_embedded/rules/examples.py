"""Checks a table of examples, and turns it into the numbers that the tree's kernel takes."""

import math
from collections.abc import Collection, Mapping
from itertools import filterfalse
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
    """One for each attribute. A category is its index, and a missing value is NaN."""
    labels: NDArray[np.int32]
    weights: NDArray[np.float64]
    classes: NDArray[Any]
    categories: Categories


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return value.strip() == "?"
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


def read_examples(
    rows: ArrayLike, labels: ArrayLike, weights: ArrayLike | None, nominal: Collection[int]
) -> Examples:
    """Rows of no weight or no class are left out."""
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
    amounts[_gaps(answers)] = 0
    if not amounts.all():
        if not amounts.any():
            raise ValueError("y has no class to learn: it is missing for every row that has weight")
        table, answers, amounts = (array[amounts > 0] for array in (table, answers, amounts))
    categories = {
        column: tuple(_kinds(f"column {column} of X", table[:, column]).tolist())
        for column in range(width)
        if column in nominal or _is_text(table[:, column])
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
                strays = np.flatnonzero(numbers[:, column] == UNKNOWN)
                numbers[strays[_gaps(values[strays])], column] = np.nan
            elif table.dtype == object:
                numbers[:, column] = [
                    value if isinstance(value, Real | np.bool_) else np.nan if is_missing(value) else np.inf
                    for value in values
                ]
            else:
                numbers[:, column] = values
    if np.isinf(numbers).any():
        row, column = np.argwhere(np.isinf(numbers))[0].tolist()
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


def _gaps(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Where a column's values are missing."""
    if values.dtype != object:
        return np.asarray(np.isnan(values))
    return np.fromiter(map(is_missing, values.tolist()), bool, len(values))


def _is_text(values: NDArray[Any]) -> bool:
    """By a column's first value. One with no value at all may turn out to be text."""
    return values.dtype == object and isinstance(next(filterfalse(is_missing, values), ""), str)


def _checked_weights(weights: ArrayLike, count: int) -> NDArray[np.float64]:
    given = _as_array(weights)
    if given.shape != (count,) or given.dtype == object:
        raise ValueError(f"sample_weight must hold one number for each of X's {count:,} rows")
    amounts = given.astype(float)
    if not (amounts.min() >= 0 and 0 < amounts.max() <= MAX_WEIGHT):
        raise ValueError(f"sample_weight must hold numbers from 0 to {MAX_WEIGHT:g}, and not only 0")
    return amounts


def _kinds(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """The distinct values that are not missing, in order."""
    if values.dtype == object:
        items = values.tolist()
        wanted = str if _is_text(values) else Real
        for kind in set(map(type, items)):
            if not issubclass(kind, wanted):
                for stray in (item for item in items if type(item) is kind and not is_missing(item)):
                    raise ValueError(f"{name} must be all text or all numbers, but holds {brief(stray)}")
        values = np.array([item for item in set(items) if not is_missing(item)])
    kinds = np.unique(values)
    if kinds.dtype.kind == "f":
        kinds = kinds[~np.isnan(kinds)]
        if np.isinf(kinds).any():
            raise ValueError(f"{name} holds a number that is not finite")
    if len(kinds) > MAX_KINDS:
        raise ValueError(f"{name} has {len(kinds):,} different values, and the limit is {MAX_KINDS:,}")
    return kinds


def _merged(examples: Examples) -> Examples:
    """Where whole numbers span fewer cells than there are rows, equal rows become one heavier row."""
    columns = examples.columns
    lows = columns.min(axis=1)
    spans = [high - low + 1 for low, high in zip(lows.tolist(), columns.max(axis=1).tolist(), strict=True)]
    if not math.prod(spans) * len(examples.classes) <= len(examples.labels):  # A missing value gives NaN.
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
