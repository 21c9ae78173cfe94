"""Argument checks for the learner. They return plain Python values, and import faster than pydantic."""

import sys
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from reprlib import repr as brief
from typing import Any, TypeVar

T = TypeVar("T")


def real(name: str, value: Any, low: float = -sys.float_info.max, high: float = sys.float_info.max) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = int(value) if isinstance(value, Integral) else float(value)
        if low <= number <= high:
            return float(number)
    wanted = "a finite number" if high == sys.float_info.max else f"a number from {low:g} to {high:g}"
    raise ValueError(f"{name} must be {wanted}, not {brief(value)}")


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {brief(value)}")


def several(name: str, value: Any, kind: type[T], most: int) -> tuple[T, ...]:
    """Order matters wherever this is used, so a set will not do."""
    if isinstance(value, Iterable) and not isinstance(value, str | Set | Mapping):
        items = tuple(value)
        if 1 <= len(items) <= most and all(isinstance(item, kind) for item in items):
            return items
    raise ValueError(f"{name} must be a list of 1 to {most:,} {kind.__name__} values, not {brief(value)}")


def distinct(name: str, values: Iterable[str]) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"{name} must differ, but {value!r} appears twice")
        seen.add(value)
