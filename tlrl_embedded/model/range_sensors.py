"""The [sensors.NAME] tables of a robot profile: range sensors that the board's own channels do not carry."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tlrl_embedded.model.settings import Bearing, NonNegative, Positive, Settings

DATASHEETS: dict[str, dict[str, float]] = {
    # Sharp GP2Y0A21. Its sheet gives no beam or noise, so those are estimates.
    "ir": {"beam_deg": 5, "blind": 0.1, "reach": 0.8, "noise": 0.002, "noise_share": 0.02, "rate": 26},
    # HC-SR04
    "sonar": {"beam_deg": 15, "blind": 0.02, "reach": 4, "noise": 0.003, "noise_share": 0, "rate": 16},
    # ST VL53L0X, in its default mode
    "tof": {"beam_deg": 25, "blind": 0.03, "reach": 1.2, "noise": 0.003, "noise_share": 0.03, "rate": 30},
    # Robotis LDS-02, whose stated accuracy is taken as two standard deviations
    "lidar": {"beam_deg": 360, "blind": 0.16, "reach": 8, "noise": 0.005, "noise_share": 0.015, "rate": 5}
    | {"rays": 360, "x": 0, "y": 0},
}
"""The defaults for each kind of sensor, from a common part."""
MAX_SENSORS, MAX_RAYS = 256, 8192

SensorName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,31}$")]
Offset = Annotated[float, Field(gt=-2, lt=2)]


class RangeSensor(Settings):
    kind: Literal[tuple(DATASHEETS)]  # type: ignore[valid-type]
    angle_deg: Bearing = 0.0
    """Where the middle of its beam points."""
    x: Offset | None = None
    y: Offset | None = None
    """Ahead and to the left of the body's centre. Without either, it is on the rim and faces outward."""
    beam_deg: float = Field(ge=0, le=360)
    rays: int = Field(default=1, ge=1, le=MAX_RAYS)
    """How many ranges it gives across the beam. A single one is the nearest thing anywhere in it."""
    blind: NonNegative
    """Anything nearer than this gives no echo."""
    reach: Positive = Field(le=100)
    noise: NonNegative
    noise_share: float = Field(ge=0, le=0.2)
    """A range's standard deviation is `noise`, or this share of the range if that is more."""
    rate: float = Field(ge=1, le=1000)
    """Scans a second."""

    @property
    def bearings(self) -> list[float]:
        """Of each range in a scan, in radians from the robot's heading. They run anticlockwise."""
        middle, beam = math.radians(self.angle_deg), math.radians(self.beam_deg)
        if self.rays == 1 or self.beam_deg == 360:
            return [middle + beam * ray / self.rays for ray in range(self.rays)]
        return [middle + beam * (ray / (self.rays - 1) - 0.5) for ray in range(self.rays)]

    def across_beam(self, step_deg: float) -> list[float]:
        """Bearings from one edge of the beam to the other, at most a step apart, with its middle."""
        half = math.ceil(self.beam_deg / 2 / step_deg)
        spacing = self.beam_deg / 2 / max(half, 1)
        return [math.radians(self.angle_deg + spacing * step) for step in range(-half, half + 1)]

    def place(self, radius: float) -> tuple[float, float]:
        """On a body of this radius: ahead of its centre, and to the left."""
        if self.x is None and self.y is None:
            angle = math.radians(self.angle_deg)
            return radius * math.cos(angle), radius * math.sin(angle)
        return self.x or 0.0, self.y or 0.0

    def deviation(self, distance: float) -> float:
        return max(self.noise, self.noise_share * distance)

    def least_gap(self, radius: float) -> float:
        """The gap from the body's rim within which it cannot be trusted to see an obstacle."""
        return math.hypot(*self.place(radius)) + self.blind + 3 * self.deviation(self.blind) - radius

    def own_values(self) -> dict[str, Any]:
        """Those that differ from the defaults of its kind."""
        defaults = DATASHEETS[self.kind]
        return {
            key: value
            for key, value in self.model_dump(exclude_defaults=True).items()
            if value != defaults.get(key)
        }

    @model_validator(mode="before")
    @classmethod
    def _with_its_datasheet(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        kind = values.get("kind")
        if not (isinstance(kind, str) and kind in DATASHEETS):
            raise ValueError(f"its kind must be one of {', '.join(DATASHEETS)}")
        return DATASHEETS[kind] | values

    @model_validator(mode="after")
    def _one_range_has_one_way(self) -> Self:
        if self.rays == 1 and self.beam_deg > 90:
            raise ValueError("a beam_deg of over 90 needs more than one ray: set rays")
        return self
