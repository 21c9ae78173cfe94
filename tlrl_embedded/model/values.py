"""What passes between the parts in one tick.

Units are SI. Angles are anticlockwise from above, so a positive one is to the robot's left.
"""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass
class Command:
    """Wheel speeds in m/s and the neck's yaw in radians."""

    left: float
    right: float
    neck: float


@dataclass(init=False)
class Scan:
    """What one of the profile's `sensors` measured at `time`."""

    time: float
    ranges: tuple[float, ...]
    """Metres from the sensor along each of its rays: its `reach` for no echo, and NaN for a failure."""

    def __init__(self, time: float, ranges: Iterable[float]) -> None:
        self.time, self.ranges = time, tuple(ranges)

    @property
    def nearest(self) -> float:
        """NaN only if every ray failed."""
        return min([distance for distance in self.ranges if distance == distance], default=float("nan"))


@dataclass(init=False)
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
    ir_counts: tuple[float, ...]
    """The ADC counts behind `ir`, if the sensors are analog."""
    scans: dict[str, Scan]
    """The newest from each of the profile's `sensors`, by its name."""

    # Written out, since for a default_factory Cython imports a module on every call.
    def __init__(
        self,
        time: float,
        left: float,
        right: float,
        neck: float,
        ir: tuple[float, ...],
        beacon: tuple[float, ...],
        battery: float,
        ir_counts: tuple[float, ...] = (),
        scans: dict[str, Scan] | None = None,
    ) -> None:
        self.time, self.left, self.right, self.neck = time, left, right, neck
        self.ir, self.beacon, self.battery, self.ir_counts = ir, beacon, battery, ir_counts
        self.scans = {} if scans is None else scans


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
