"""When the reflex may yield to a thing that the task is meant to touch."""

import cmath
import math
from dataclasses import replace

from tlrl_embedded.control.tracker import Tracker
from tlrl_embedded.model.geometry import wrap
from tlrl_embedded.model.layout import Pushable
from tlrl_embedded.model.markers import PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Scan, Sighting

CREEP_SPEED = 0.05
"""Metres a second."""
TOLERANCE = 0.015
"""Metres by which the eye and a range sensor may differ on where a near thing is."""
BEARING_TOLERANCE = math.radians(3)


class Touch:
    """Follows one pushable thing, and the partner. Places are complex: ahead of the body, and to its left."""

    def __init__(self, profile: Profile, thing: Pushable, braking_distance: float) -> None:
        self._profile, self._radius = profile, thing.radius
        self._thing, self._partner = Tracker(profile, thing.name), Tracker(profile, PARTNER)
        # Where each was last seen, by odometry. The sensors may be blind that near, so neither is forgotten.
        self._thing_at: tuple[float, float] | None = None
        self._partner_at: tuple[float, float] | None = None
        self._has_partner = bool(profile.layout.partner)
        gap = max([profile.reflex_distance, *map(profile.stop_gap, profile.sensors.values())])
        self._keep_out = profile.body.radius + gap + thing.radius + TOLERANCE
        self._braking_distance = braking_distance
        self._reading: Reading | None = None
        self._bearings = {name: sensor.bearings for name, sensor in profile.sensors.items()}
        self.in_the_way = False
        """Whether the reflex would stop for it, if it is where it was last seen."""
        self.allowed = False
        """Whether the eye sees it, and the partner is known to be elsewhere."""

    def follow(self, reading: Reading, sighting: Sighting) -> None:
        if reading is self._reading:
            return
        self._reading = reading
        self._thing.update(reading, sighting)
        self._partner.update(reading, sighting)
        self._thing_at = self._thing.position or self._thing_at
        self._partner_at = self._partner.position or self._partner_at
        if self._thing_at is None:
            return
        place = self._place(self._thing_at, reading.time)
        along, across = place.real, abs(place.imag)
        self.in_the_way = (
            along > 0
            and across < self._keep_out
            and along - math.sqrt(self._keep_out**2 - across**2) <= self._braking_distance
        )
        self.allowed = self._thing.found and not self._partner_may_be_by(self._thing_at)

    def without_it(self, reading: Reading) -> Reading:
        """With no echo from the thing while it is in the way. Any other echo stays."""
        if not self.in_the_way or self._thing_at is None:
            return reading
        ir, radius = self._profile.ir, self._profile.body.radius
        place = self._place(self._thing_at, reading.time)
        # An IR sensor's output falls again when something is this near, so it may show any range.
        folded = abs(place) - self._radius - radius < ir.nearest + TOLERANCE
        ranges = [
            ir.reach
            if self._in_beam(place, math.radians(angle), ir.beam_deg)
            and (self._at_range(place, radius + distance) or (folded and distance >= 0))
            else distance
            for angle, distance in zip(ir.angles_deg, reading.ir, strict=True)
        ]
        scans = {
            name: self._scan_without(name, scan, self._place(self._thing_at, scan.time))
            for name, scan in reading.scans.items()
            if name in self._bearings
        }
        return replace(reading, ir=tuple(ranges), scans=scans)

    def _partner_may_be_by(self, at: tuple[float, float]) -> bool:
        """One that was never seen may stand right behind the thing, hidden from the eye and the sensors."""
        if self._partner_at is None:
            return self._has_partner
        return math.dist(self._partner_at, at) < self._keep_out

    def _scan_without(self, name: str, scan: Scan, place: complex) -> Scan:
        sensor = self._profile.sensors[name]
        place -= complex(*sensor.place(self._profile.body.radius))
        beam_deg, noise = sensor.beam_deg if sensor.rays == 1 else 0.0, 3 * sensor.deviation(abs(place))
        ranges = (
            sensor.reach
            if self._at_range(place, distance, noise) and self._in_beam(place, bearing, beam_deg)
            else distance
            for bearing, distance in zip(self._bearings[name], scan.ranges, strict=True)
        )
        return Scan(scan.time, ranges)

    def _at_range(self, place: complex, distance: float, noise: float = 0.0) -> bool:
        return -self._radius - TOLERANCE - noise <= distance - abs(place) <= TOLERANCE + noise

    def _in_beam(self, place: complex, bearing: float, beam_deg: float) -> bool:
        apart, direction = cmath.polar(place)
        half_width = math.asin(self._radius / max(apart, self._radius)) + BEARING_TOLERANCE
        return abs(wrap(direction - bearing)) <= math.radians(beam_deg) / 2 + half_width

    def _place(self, at: tuple[float, float], time: float) -> complex:
        pose = self._thing.odometry.trail.at(time)
        return (complex(*at) - complex(pose.x, pose.y)) * cmath.rect(1, -pose.heading)


def creeping(command: Command) -> Command:
    """With the same turn, and no more than a creep ahead."""
    excess = max((command.left + command.right) / 2 - CREEP_SPEED, 0.0)
    return Command(command.left - excess, command.right - excess, command.neck)
