"""What passes between the parts in one tick.

Units are SI. Angles are anticlockwise from above, so a positive one is to the robot's left.
"""

from dataclasses import dataclass, field


@dataclass
class Command:
    """Wheel speeds in m/s and the neck's yaw in radians."""

    left: float
    right: float
    neck: float


@dataclass
class Scan:
    """What one of the profile's `sensors` measured at `time`."""

    time: float
    ranges: tuple[float, ...]
    """Metres from the sensor along each of its rays: its `reach` for no echo, and NaN for a failure."""

    @property
    def nearest(self) -> float:
        """NaN only if every ray failed."""
        return min([distance for distance in self.ranges if distance == distance], default=float("nan"))


@dataclass
class Reading:
    """The robot's sensors at `time`."""

    time: float
    left: float
    """Metres that the left wheel has turned in all."""
    right: float
    neck: float
    ir: tuple[float, ...]
    """Metres of free space at each IR sensor, in the order of the profile's `ir.angles_deg`."""
    beacon: tuple[float, ...]
    """Light on each beacon receiver, 0 to 1. Only a follower has any."""
    battery: float
    ir_counts: tuple[float, ...] = ()
    """The ADC counts behind `ir`, if the sensors are analog."""
    scans: dict[str, Scan] = field(default_factory=dict)
    """The newest from each of the profile's `sensors`, by its name."""


@dataclass
class Detection:
    """One object in the image of an ideal pinhole camera."""

    x: float
    """The centroid, from 0 at the image's left edge to 1 at its right."""
    distance: float
    """Metres along the floor from the camera to the object's centre."""
    rotation: float | None = None
    """The object's heading less the line of sight: 0 when it is seen from straight behind."""
    left: float | None = None
    """Where a wide object's left corner is, measured like `x`, if it is in view."""
    right: float | None = None


@dataclass
class Sighting:
    """The named objects in the frame that was exposed at `time`. What was not seen is absent."""

    time: float
    objects: dict[str, Detection]
    picture: float | None = None
    """From an eye that keeps no frame: a number that repeats only if the picture does."""
