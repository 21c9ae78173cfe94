"""The profile's `sensors` on a simulated body: sonar, time-of-flight, lidar, and IR that no board reads."""

import math
from array import array
from collections.abc import Mapping

from tlrl_embedded.model.range_sensors import RangeSensor
from tlrl_embedded.model.values import Scan
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.world import World

CONE_STEP_DEG = 2.5
"""A single wide beam is cast as rays this far apart."""


class Scanner:
    def __init__(self, world: World, body: Body, scales: Mapping[str, float] | None = None) -> None:
        """`scales` holds each sensor's range as it is read over the true one, if that is not 1."""
        self._sensors = {
            name: SimSensor(world, body, sensor, scales[name] if scales else 1.0)
            for name, sensor in world.profile.sensors.items()
        }

    def scans(self, now: float) -> dict[str, Scan]:
        """Each sensor's newest. `now` is the world's time on the loop's clock."""
        scans = {}
        for name, sensor in self._sensors.items():
            scans[name] = sensor.newest(now)
        return scans


class SimSensor:
    def __init__(self, world: World, body: Body, sensor: RangeSensor, scale: float) -> None:
        self._world, self._body, self._scale = world, body, scale
        self._x, self._y = sensor.place(world.profile.body.radius)
        self._rays, self._blind, self._reach = sensor.rays, sensor.blind, sensor.reach
        self._noise, self._noise_share, self._rate = sensor.noise, sensor.noise_share, sensor.rate
        bearings = sensor.across_beam(CONE_STEP_DEG) if sensor.rays == 1 else sensor.bearings
        self._ahead = array("d", [math.cos(bearing) for bearing in bearings])
        self._aside = array("d", [math.sin(bearing) for bearing in bearings])
        self._free = array("d", self._ahead)
        self._scan, self._cycle = Scan(0.0, ()), -1.0

    def newest(self, now: float) -> Scan:
        # The allowance is for a tick that falls on a cycle's start but for rounding.
        cycle = math.floor(self._world.time * self._rate + 1e-4)
        if cycle != self._cycle:
            self._scan, self._cycle = Scan(now, self._measure()), cycle
        return self._scan

    def _measure(self) -> tuple[float, ...]:
        if self._body.ranges_unplugged or self._body.lifted:
            return (float("nan") if self._body.ranges_unplugged else self._reach,) * self._rays
        self._world.fan(self._body, self._ahead, self._aside, self._reach, self._free, self._x, self._y)
        if self._rays == 1:
            return (self._as_read(min(self._free)),)
        return tuple([self._as_read(self._free[ray]) for ray in range(self._rays)])

    def _as_read(self, distance: float) -> float:
        """In whole millimetres."""
        if not self._blind <= distance < self._reach:
            return self._reach
        error = self._world.noise.normal(max(self._noise, self._noise_share * distance))
        return min(max(math.floor(1000 * (self._scale * distance + error) + 0.5) / 1000, 0.0), self._reach)
