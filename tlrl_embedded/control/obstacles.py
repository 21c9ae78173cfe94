"""What all the range sensors report, as obstacles around the robot."""

import math
from array import array

from tlrl_embedded.control.tracker import Odometry
from tlrl_embedded.model.geometry import DEGREE, length
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.range_sensors import RangeSensor
from tlrl_embedded.model.values import Reading, Scan

CLEAR = float("inf")
ABEAM = 0.2
"""The tangent of the angle within which an echo counts as straight to the side."""


class Obstacles:
    """A way is 1 for ahead and -1 for back. Points are metres ahead of the body's centre, and to its left.

    A scan may be several ticks old, so its echoes are moved by what the wheels have done since.
    """

    def __init__(self, profile: Profile) -> None:
        self._radius, self._stop_distance = profile.body.radius, profile.safety.stop_distance
        self._ir_angles, self._ir_reach = profile.ir.angles_deg, profile.ir.reach
        self._echoes = [Echoes(profile, name, sensor) for name, sensor in profile.sensors.items()]
        self._odometry = Odometry(profile) if self._echoes else None
        self._followed: Reading | None = None
        self.scan_seconds = max([0.0] + [1 / sensor.rate for sensor in profile.sensors.values()])
        """The longest that a scan takes, and so that something new may go unreported."""

    def follow(self, reading: Reading) -> None:
        """Take in a reading. The other methods do so too, but a tick that is left out blurs the odometry."""
        if self._odometry is None or reading is self._followed:
            return
        self._followed = reading
        self._odometry.update(reading)
        for echoes in self._echoes:
            echoes.update(reading.scans.get(echoes.name), self._odometry)

    def free_travel(self, reading: Reading, way: int) -> float:
        """Metres that it can roll straight before something is at the stop distance. It may be infinite."""
        free = self.scanned_travel(reading, way)
        for sensor in range(len(self._ir_angles)):
            angle, distance = self._ir_angles[sensor], reading.ir[sensor]
            if way * (90 - abs(angle)) > 0 and not distance >= self._ir_reach:
                free = min(free, 0.0 if math.isnan(distance) else distance - self._stop_distance)
        return free

    def scanned_travel(self, reading: Reading, way: int) -> float:
        """The same by the profile's `sensors` alone, without the board's IR."""
        self.follow(reading)
        free = CLEAR
        for echoes in self._echoes:
            free = min(free, echoes.free_travel(way))
        return free

    def least_gap(self, reading: Reading) -> float:
        """From the body's rim to the nearest thing on any side. It may be infinite."""
        self.follow(reading)
        least = CLEAR
        for distance in reading.ir:
            if distance < self._ir_reach:
                least = min(least, distance)
        for echoes in self._echoes:
            least = min(least, echoes.nearest() - self._radius)
        return least

    def points(self, reading: Reading) -> list[tuple[float, float]]:
        """Every echo. A wide beam's may have come from anywhere across it, so it gives several."""
        self.follow(reading)
        points = []
        for sensor in range(len(self._ir_angles)):
            angle, distance = DEGREE * self._ir_angles[sensor], reading.ir[sensor]
            if distance < self._ir_reach:
                apart = self._radius + distance
                points.append((apart * math.cos(angle), apart * math.sin(angle)))
        for echoes in self._echoes:
            points += echoes.points()
        return points


class Echoes:
    """The points of one sensor's newest scan, from where the robot is now."""

    def __init__(self, profile: Profile, name: str, sensor: RangeSensor) -> None:
        self.name = name
        self._x, self._y = sensor.place(profile.body.radius)
        self._reach, self._rays = sensor.reach, sensor.rays
        self._keep_out = profile.body.radius + profile.stop_gap(sensor)
        bearings = sensor.across_beam(10.0) if sensor.rays == 1 else sensor.bearings
        self._ray_ahead = array("d", [math.cos(bearing) for bearing in bearings])
        self._ray_aside = array("d", [math.sin(bearing) for bearing in bearings])
        self._ahead, self._aside = array("d", self._ray_ahead), array("d", self._ray_aside)
        self._count = 0
        self._failed = False

    def update(self, scan: Scan | None, odometry: Odometry) -> None:
        self._count, self._failed = 0, True
        if scan is None:
            return
        now, then = odometry.pose, odometry.trail.at(scan.time)
        # The sensor's place and heading at the scan, as the robot now sees them.
        cos, sin = math.cos(then.heading - now.heading), math.sin(then.heading - now.heading)
        dx, dy = then.x - now.x, then.y - now.y
        x = dx * math.cos(now.heading) + dy * math.sin(now.heading) + self._x * cos - self._y * sin
        y = dy * math.cos(now.heading) - dx * math.sin(now.heading) + self._x * sin + self._y * cos
        for ray in range(len(self._ray_ahead)):
            distance = scan.ranges[ray % self._rays]
            self._failed = self._failed and math.isnan(distance)
            if distance < self._reach:
                ahead, aside = distance * self._ray_ahead[ray], distance * self._ray_aside[ray]
                self._ahead[self._count] = x + ahead * cos - aside * sin
                self._aside[self._count] = y + ahead * sin + aside * cos
                self._count += 1

    def free_travel(self, way: int) -> float:
        """Until an echo is within the circle that the robot keeps clear. A failed sensor allows none."""
        if self._failed:
            return 0.0
        free = CLEAR
        for point in range(self._count):
            along, across = way * self._ahead[point], abs(self._aside[point])
            # What is nearly abeam comes no nearer, and must not hold a robot that drives along a wall.
            if across < self._keep_out and along > ABEAM * across:
                free = min(free, along - math.sqrt(self._keep_out * self._keep_out - across * across))
        return free

    def nearest(self) -> float:
        """From the body's centre."""
        least = CLEAR
        for point in range(self._count):
            least = min(least, length(self._ahead[point], self._aside[point]))
        return least

    def points(self) -> list[tuple[float, float]]:
        return [(self._ahead[point], self._aside[point]) for point in range(self._count)]
