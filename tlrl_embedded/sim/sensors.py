"""One body's sensors, in the raw counts that its board would read."""

import math
from array import array

from tlrl_embedded.model.geometry import DEGREE
from tlrl_embedded.model.profile import ADC_FULL_SCALE
from tlrl_embedded.model.units import Units
from tlrl_embedded.sim.body import Body, Wheel
from tlrl_embedded.sim.world import World

# A beam is three rays: its axis and its edges.
RAYS = (-0.5, 0.0, 0.5)
FAR = 20.0
"""Metres beyond which nothing adds to an IR sensor's output."""
IDLE_COUNTS = 4.0
"""The least that a powered IR sensor gives, with nothing in its beam."""


class Sensors:
    def __init__(self, world: World, body: Body) -> None:
        profile = world.profile
        self.units = Units(profile)
        self.ir_count = len(profile.ir.angles_deg)
        self._curves = [self.units] * self.ir_count
        if profile.ir.gains or profile.ir.shifts or profile.ir.peaks:
            self._curves = [Units(profile, sensor) for sensor in range(self.ir_count)]
        self._battery_counts = profile.battery.volts / self.units.volts_per_count
        self._body = body
        self._world = world
        self._pose = body.pose
        self._other = (world.partner if body is world.robot and world.partners else world.robot).pose
        self._full_scale = ADC_FULL_SCALE
        self._ir_noise = profile.ir.noise
        self._receivers = profile.beacon.receivers
        self._beacon_noise = profile.beacon.noise
        self._beacon_power = profile.beacon.saturation_distance * profile.beacon.saturation_distance

        rays = [
            DEGREE * (axis + edge * profile.ir.beam_deg) for axis in profile.ir.angles_deg for edge in RAYS
        ]
        self._ray_ahead = array("d", [math.cos(ray) for ray in rays])
        self._ray_aside = array("d", [math.sin(ray) for ray in rays])
        self._heading, self._cos, self._sin = 0.0, 1.0, 0.0

    def encoder(self, wheel: Wheel) -> int:
        return int(math.floor(wheel.travel * self.units.ticks_per_metre))  # noqa: RUF046 (C's floor is a float)

    def battery(self) -> int:
        return int(self._battery_counts * self._body.charge + 0.5)

    def idle_ir(self) -> float:
        return 0.0 if self._body.ranges_unplugged else IDLE_COUNTS

    def curve(self, sensor: int) -> Units:
        return self._curves[sensor]

    def ir(self, sensor: int) -> float:
        if self._body.ranges_unplugged:
            return 0.0
        if self._heading != self._pose.heading:
            self._heading = self._pose.heading
            self._cos, self._sin = math.cos(self._heading), math.sin(self._heading)
        free = min(self._cast(3 * sensor), self._cast(3 * sensor + 1), self._cast(3 * sensor + 2))
        counts = self.curve(sensor).ir_output(max(free - self._world.radius, 0.0))
        return self._digitise(max(counts + self._world.noise.normal(self._ir_noise), IDLE_COUNTS))

    def beacon(self, receiver: int) -> float:
        """The other robot's lamp, on a receiver whose sensitivity falls from its front to its back."""
        dx, dy = self._other.x - self._pose.x, self._other.y - self._pose.y
        facing = self._pose.heading + 6.283185307179586 * receiver / self._receivers
        square = dx * dx + dy * dy
        sensitivity = (1 + (dx * math.cos(facing) + dy * math.sin(facing)) / math.sqrt(square)) / 2
        light = sensitivity * self._beacon_power / square + self._world.noise.normal(self._beacon_noise)
        return self._digitise(light * self._full_scale)

    def _digitise(self, counts: float) -> float:
        return max(0.0, min(self._full_scale, math.floor(counts + 0.5)))

    def _cast(self, ray: int) -> float:
        """From the body's centre along a ray to the first solid or other body."""
        ux = self._ray_ahead[ray] * self._cos - self._ray_aside[ray] * self._sin
        uy = self._ray_ahead[ray] * self._sin + self._ray_aside[ray] * self._cos
        return self._world.cast_from(self._body, self._pose.x, self._pose.y, ux, uy, FAR)
