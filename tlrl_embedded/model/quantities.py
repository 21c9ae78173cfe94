"""The kinds of value that a robot profile holds."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat


def _of_a_robots_size(value: float) -> float:
    """Past these, the simulation and the board's fixed-point numbers overflow."""
    if value and not 1e-6 <= value <= 1e7:
        raise ValueError(f"{value:g} is too {'small' if value < 1 else 'large'} for any robot")
    return value


def _in_metres(length: float) -> float:
    if length >= 2:
        raise ValueError(f"{length:g} is too large: lengths are in metres")
    return length


def _names_a_class(name: str) -> str:
    file, _, class_name = name.rpartition(":")
    if not (file.endswith(".py") and class_name.isidentifier()):
        raise ValueError(f"{name!r} is not of the form file.py:Class")
    return name


OwnClass = Annotated[str, AfterValidator(_names_a_class)]
Positive = Annotated[PositiveFloat, AfterValidator(_of_a_robots_size)]
NonNegative = Annotated[NonNegativeFloat, AfterValidator(_of_a_robots_size)]
Length = Annotated[Positive, AfterValidator(_in_metres)]
Share = Annotated[float, Field(ge=0, lt=1)]
Bearing = Annotated[float, Field(ge=-180, le=180)]
Hue = Annotated[float, Field(ge=0, le=360)]
