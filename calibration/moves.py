"""Drives a robot and watches the collar, for the length of one measurement."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import NamedTuple

from calibration.fit import PoorFit
from tlrl_embedded.model.geometry import bearing_of
from tlrl_embedded.model.markers import PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.values import Command, Reading
from tlrl_embedded.platforms.base import Platform
from tlrl_embedded.platforms.measuring import ManualControl, Sample, manual_control

TICK = 0.02
SETTLE_SECONDS = 0.7
"""Longer than a wheel coasts or a frame takes to arrive."""
FRAMES_A_LOOK = 5
COLLAR_DISTANCE = 0.45
NOT_SEEN = "the collar is not in view: check it with `tlrl see`, and run `tlrl-calibrate colours`"


class Spot(NamedTuple):
    """The collar as the camera sees it, in radians and metres."""

    bearing: float
    distance: float


class Moves:
    """The moves that every step is made of. Each reading is kept."""

    def __init__(self, control: ManualControl, clock: Clock) -> None:
        self.clock = clock
        self.readings = [control.loop.reading]
        self._control, self._profile = control, control.profile
        self._command = Command(0.0, 0.0, 0.0)

    def hold(self, command: Command, seconds: float) -> Reading:
        """For whole ticks, since it does not wait for the camera."""
        return self._keep(command, self._control.hold(command, seconds, watching=False))[-1].reading

    def pulse(self, left: float, right: float, seconds: float) -> tuple[float, float]:
        """Drive from rest to rest, and return how far each wheel counted."""
        rest = self._command
        # After a wait for a frame, this brings the ticks back into step.
        before = self.hold(rest, TICK)
        self.hold(Command(left, right, rest.neck), seconds)
        after = self.hold(rest, SETTLE_SECONDS)
        return after.left - before.left, after.right - before.right

    def turn_neck(self, yaw: float) -> None:
        swing = math.degrees(abs(yaw - self.readings[-1].neck)) / self._profile.neck.speed_deg
        self.hold(Command(0.0, 0.0, yaw), swing + SETTLE_SECONDS)

    def glance(self, command: Command | None = None) -> tuple[float, Spot | None]:
        """When the next frame arrived, and the collar in it. The last command holds, if none is given."""
        command, camera = command or self._command, self._profile.camera
        sighting = self._keep(command, self._control.hold(command, 0.0))[-1].sighting
        seen = sighting.objects.get(PARTNER)
        spot = None if seen is None else Spot(bearing_of(seen.x, camera.focal), seen.distance)
        return sighting.time + camera.latency, spot

    def search(self) -> Spot | None:
        """The collar over a few frames, with the robot at rest."""
        spots = [spot for _, spot in (self.glance() for _ in range(FRAMES_A_LOOK)) if spot]
        return Spot(*map(median, zip(*spots, strict=True))) if 2 * len(spots) > FRAMES_A_LOOK else None

    def look(self) -> Spot:
        spot = self.search()
        if spot is None:
            raise PoorFit(NOT_SEEN)
        return spot

    def _keep(self, command: Command, samples: list[Sample]) -> list[Sample]:
        self._command = command
        self.readings += [sample.reading for sample in samples]
        return samples


@contextmanager
def connected(platform: Platform, profile: Profile, camera: bool = True) -> Iterator[Moves]:
    """The robot at rest and looking ahead. However the block ends, the motors stop."""
    with manual_control(platform, profile, camera, rate=1 / TICK) as control:
        robot = Moves(control, platform.clock)
        robot.turn_neck(0.0)
        yield robot
