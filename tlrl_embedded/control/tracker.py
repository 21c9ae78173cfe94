"""Keeps track of where the robot is, by its encoders, and of one named object that it sees."""

import math

from tlrl_embedded.model.geometry import bearing_of, length, wrap
from tlrl_embedded.model.markers import PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose, Trail
from tlrl_embedded.model.values import Detection, Reading, Sighting


class Odometry:
    """A robot's own idea of where it is. The origin is where it started."""

    def __init__(self, profile: Profile) -> None:
        self.pose = Pose(0.0, 0.0, 0.0, 0.0)
        self.trail = Trail()
        self._track = profile.wheels.track
        self._last: Reading | None = None

    def update(self, reading: Reading) -> None:
        if self._last is not None:
            left, right = reading.left - self._last.left, reading.right - self._last.right
            self.pose.advance((left + right) / 2, (right - left) / self._track)
        self.pose.neck = reading.neck
        self.trail.record(reading.time, self.pose)
        self._last = reading


class Tracker:
    """`bearing` (from the body's heading) and `distance` say where the object was last seen to be.

    `seen` is its detection in the newest frame, if any, and `viewpoint` the odometry at that exposure.
    `found` stays true for a moment after it is lost, so that one bad frame starts no search.
    """

    def __init__(self, profile: Profile, name: str = PARTNER) -> None:
        self.odometry = Odometry(profile)
        self.seen: Detection | None = None
        self.viewpoint = Pose(0.0, 0.0, 0.0, 0.0)
        self.found = False
        self.bearing = 0.0
        self.distance = 0.0
        self._name = name
        self._focal = profile.camera.focal
        self._x, self._y = 0.0, 0.0
        self._forget_at = -1e300

    def update(self, reading: Reading, sighting: Sighting) -> None:
        self.odometry.update(reading)
        self.viewpoint = self.odometry.trail.at(sighting.time)
        self.seen = sighting.objects.get(self._name)
        if self.seen is not None:
            self._x, self._y = self.place(self.seen)
            self._forget_at = sighting.time + 0.3
        self.found = sighting.time < self._forget_at
        if self.found:
            pose = self.odometry.pose
            self.bearing = self.bearing_to(self._x, self._y)
            self.distance = length(self._x - pose.x, self._y - pose.y)

    @property
    def position(self) -> tuple[float, float] | None:
        """Where the object is in odometry's coordinates, while it is `found`."""
        return (self._x, self._y) if self.found else None

    def place(self, seen: Detection) -> tuple[float, float]:
        """Where anything in the newest frame is, in odometry's coordinates."""
        direction = self.viewpoint.heading + self.viewpoint.neck + bearing_of(seen.x, self._focal)
        return (
            self.viewpoint.x + seen.distance * math.cos(direction),
            self.viewpoint.y + seen.distance * math.sin(direction),
        )

    def bearing_to(self, x: float, y: float) -> float:
        pose = self.odometry.pose
        return wrap(math.atan2(y - pose.y, x - pose.x) - pose.heading)


class Landmark:
    """Remembers where a named object that does not move is, in odometry's coordinates."""

    def __init__(self, name: str) -> None:
        self.position: tuple[float, float] | None = None
        self._name = name
        self._x, self._y = 0.0, 0.0
        self._seen_whole = False

    def update(self, sighting: Sighting, tracker: Tracker) -> None:
        """After the tracker's own update."""
        seen = sighting.objects.get(self._name)
        if seen is None:
            return
        # At the image's edge its middle lies somewhere beyond, which is only better than nothing.
        whole = 0 < seen.x < 1
        if whole or not self._seen_whole:
            x, y = tracker.place(seen)
            share = 0.3 if self._seen_whole else 1.0
            self._x += share * (x - self._x)
            self._y += share * (y - self._y)
            self.position, self._seen_whole = (self._x, self._y), whole
