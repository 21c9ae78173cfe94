"""What every calibration step ends with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Fit:
    changes: Mapping[str, Any]
    """New values for robot.toml, by dotted key."""
    report: str
    """What was found and how large its error is, for a person to read."""


class PoorFit(ValueError):  # noqa: N818
    """The measurements are too poor to keep. The message says what to do about it."""
