"""Drives a robot and watches the collar, for the length of one measurement."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import NamedTuple

from cv2.typing import MatLike

from calibration.fit import PoorFit
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.geometry import bearing_of
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Robot
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.runs.workshop import Workshop
from tlrl_embedded.vision.detector import Detector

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


class WorkshopEye:
    def __init__(self, workshop: Workshop, profile: Profile) -> None:
        self._workshop = workshop
        self._detector = Detector(profile)
        self._latency = profile.camera.latency
        # A camera may take seconds to open, which must not happen while the robot drives.
        self.frame: MatLike = workshop.frame()[0]

    def look(self) -> Sighting:
        """Waits for the next frame."""
        self.frame, arrival = self._workshop.frame()
        return self._detector.detect(self.frame, arrival - self._latency)


class Station:
    """Keeps repeating the last command, as the board demands, and keeps every reading."""

    def __init__(self, workshop: Workshop, robot: Robot, profile: Profile, eye: WorkshopEye | None) -> None:
        self.clock = workshop.clock
        self.command = Command(0.0, 0.0, 0.0)
        self.readings: list[Reading] = []
        self._robot = robot
        self._profile = profile
        self._eye = eye
        self._opened_at = self.clock.now()
        self._supervisor = Supervisor(profile)
        self._applied: Command | None = None

    def hold(self, command: Command, seconds: float) -> Reading:
        self.command = command
        end = self.clock.now() + seconds
        while self.clock.now() < end - 1e-6:
            self._tick()
            self.clock.wait_until(min(end, self.clock.now() + TICK))
        return self._tick()

    def pulse(self, left: float, right: float, seconds: float) -> tuple[float, float]:
        """Drive from rest to rest, and return how far each wheel counted."""
        rest = self.command
        before = self._tick()
        self.hold(Command(left, right, rest.neck), seconds)
        after = self.hold(rest, SETTLE_SECONDS)
        return after.left - before.left, after.right - before.right

    def turn_neck(self, yaw: float) -> None:
        swing = math.degrees(abs(yaw - self._tick().neck)) / self._profile.neck.speed_deg
        self.hold(Command(0.0, 0.0, yaw), swing + SETTLE_SECONDS)

    def glance(self) -> tuple[float, Spot | None]:
        """When the next frame arrived, and the collar in it."""
        assert self._eye is not None
        self._tick()
        sighting, camera = self._eye.look(), self._profile.camera
        self._supervisor.update(self._applied, self.readings[-1], sighting, self._eye.frame)
        seen = sighting.objects.get("agent")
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

    def _tick(self) -> Reading:
        reading = self._robot.read()
        self.readings.append(reading)
        silent_since = max(reading.time, self._opened_at)
        if self.clock.now() - silent_since > 2 * self._profile.safety.max_age:
            raise RobotError("the board has sent nothing, so the robot has stopped; check its connection")
        self._supervisor.update(self._applied, reading)
        self._applied = self._robot.send(self._supervisor.permit(self.command))
        return reading


@contextmanager
def station(workshop: Workshop, profile: Profile, camera: bool = True) -> Iterator[Station]:
    """The robot at rest and looking ahead. However the block ends, the motors stop."""
    eye = WorkshopEye(workshop, profile) if camera else None
    with workshop.robot(profile) as robot:
        try:
            ready = Station(workshop, robot, profile, eye)
            ready.turn_neck(0.0)
            yield ready
        finally:
            robot.stop()
