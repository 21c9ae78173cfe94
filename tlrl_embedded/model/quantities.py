"""The kinds of value that a robot profile holds."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat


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
Length = Annotated[PositiveFloat, AfterValidator(_in_metres)]
Share = Annotated[float, Field(ge=0, lt=1)]
Bearing = Annotated[float, Field(ge=-180, le=180)]
Hue = Annotated[float, Field(ge=0, le=360)]
