"""The base of every group of settings that users write, and its error messages."""

import difflib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator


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
                for fault in error.errors()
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

    @model_validator(mode="before")
    @classmethod
    def _no_slips_of_the_pen(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key).lower(), cls.model_fields, n=1)
                hint = (
                    f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(cls.model_fields)}"
                )
                raise ValueError(f"unknown key {key!r} ({hint})")
            if isinstance(value, bool) and cls.model_fields[key].annotation not in (bool, bool | None):
                raise ValueError(f"{key} cannot be true or false")
        return values
