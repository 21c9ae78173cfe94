"""The `[ros]` table of robot.toml: how a board that runs ROSArduinoBridge is wired."""

from typing import Annotated

from pydantic import Field

from tlrl_embedded.model.quantities import Positive
from tlrl_embedded.model.settings import Settings

AnalogPin = Annotated[int, Field(ge=0, le=15)]


class RosBridge(Settings):
    max_speed: Positive = 0.15
    """A cap beside `safety.max_speed`, because this firmware drives on for 2 s if its host dies."""
    ir_pins: tuple[AnalogPin, ...] | None = None
    """The analog pin of each sensor in `ir.angles_deg`. It must be given; `[]` drives with no stop reflex."""
    battery_pin: AnalogPin | None = None
    servo: int | None = Field(default=None, ge=0, lt=48)
    """The neck servo's number in the firmware. Without one the neck is fixed."""
