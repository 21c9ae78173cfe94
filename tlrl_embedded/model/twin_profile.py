"""The [twin] table of a robot profile."""

from typing import Annotated

from pydantic import Field

from tlrl_embedded.model.settings import Settings

Doubt = Annotated[float, Field(ge=0, le=0.5)]


class Twin(Settings):
    """How far, to either side, the simulation of this robot may differ from its profile.

    Keys with no unit are shares: 0.1 is from 1.1 times too small to 1.1 times too large.
    """

    spread: float | None = Field(default=None, ge=0, le=4)
    """Multiplies all the rest. If unset, it is 1 with --robot and 0 without."""
    wheel_size: Doubt = 0.03
    """Drawn for each wheel, so the robot also veers."""
    track: Doubt = 0.05
    lag: Doubt = 0.3
    slip: Doubt = 0.5
    neck_centre_deg: float = Field(default=1.5, ge=0, le=10)
    neck_speed: Doubt = 0.15
    ir_range: Doubt = 0.1
    focal: Doubt = 0.02
    latency_seconds: float = Field(default=0.033, ge=0, le=0.2)
