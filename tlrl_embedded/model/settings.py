"""The base of every group of settings that users write, and its error messages."""

from collections.abc import Iterator, Mapping
from reprlib import repr as brief
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from tlrl_embedded.model.errors import hint

MAX_FAULTS = 5


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], origin: str) -> Self:
        """Raises a ValueError that names `origin` and each key at fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = [
                ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
                for fault in error.errors()[:MAX_FAULTS]
            ]
            raise ValueError(f"{origin}: {'; '.join(faults)}".replace("Value error, ", "")) from error

    def updated(self, changes: Mapping[str, Any], origin: str) -> Self:
        """A copy with changes, whose keys may be dotted paths such as `camera.rate`."""
        values = self.model_dump()
        for key, value in changes.items():
            *groups, name = key.split(".")
            group = values
            for part in groups:
                group = group.setdefault(part, {})
                if not isinstance(group, dict):
                    raise ValueError(f"{origin}: {key}: {part} is a single value, with no keys inside")
            group[name] = value
        return self.parse(values, origin)

    def replaced(self, key: str, value: Any) -> Self:
        """A copy with one dotted key changed and nothing checked, as a step on the way to `updated`."""
        name, _, inner = key.partition(".")
        return self.model_copy(update={name: getattr(self, name).replaced(inner, value) if inner else value})

    @classmethod
    def places_of(cls, key: str) -> Iterator[str]:
        """The dotted paths at which the groups inside this one have such a key."""
        for name, field in cls.model_fields.items():
            if name == key:
                yield name
            elif isinstance(field.default, Settings):
                yield from (f"{name}.{path}" for path in field.default.places_of(key))

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                places = " or ".join(map(repr, cls.places_of(str(key))))
                advice = f"did you mean {places}?" if places else hint(str(key), cls.model_fields)
                raise ValueError(f"unknown key {brief(key)} ({advice})")
            if isinstance(value, bool) and cls.model_fields[key].annotation not in (bool, bool | None):
                raise ValueError(f"{key} cannot be true or false")
        return values


def dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with keys such as `camera.rate`. What is None is left out."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat |= dotted(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = value
    return flat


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
