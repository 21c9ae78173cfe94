"""Keeps a robot gentle near a person, whatever action it explores."""

import math

from tlrl_embedded.control.manoeuvres import Perception
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading

BRAKING_SECONDS = 0.4
"""The robot goes no faster than would use up the free space in this time."""


class Caution:
    """It never closes in past half the gap to hold, and slows for obstacles."""

    def __init__(self, robot: Perception, set_gap: float, travels_blind: bool = False) -> None:
        """Unless it `travels_blind`, the robot only turns while its partner is out of sight."""
        profile = robot.profile
        self._tracker, self._obstacles, self._travels_blind = robot.tracker, robot.obstacles, travels_blind
        self._widths = 2 * profile.body.radius
        self._keep_out = set_gap / 2
        self._stop_distance = profile.safety.stop_distance

    def apply(self, command: Command, reading: Reading) -> Command:
        """Cuts the travel, and keeps the turn."""
        forward, turn = (command.left + command.right) / 2, (command.right - command.left) / 2
        speed = min(abs(forward), max(self._free_space(forward, reading), 0.0) / BRAKING_SECONDS)
        forward = math.copysign(speed, forward)
        return Command(forward - turn, forward + turn, command.neck)

    def gap(self) -> float:
        """To the partner, where it was last seen."""
        return self._tracker.distance - self._widths

    def too_close(self) -> bool:
        return self._tracker.found and self.gap() < self._keep_out

    def crowded(self, reading: Reading) -> bool:
        """Whether a range sensor shows anything within the stop distance."""
        return self._obstacles.least_gap(reading) < self._stop_distance

    def _free_space(self, forward: float, reading: Reading) -> float:
        tracker = self._tracker
        if not (tracker.found or self._travels_blind):
            return 0.0
        free = self._obstacles.free_travel(reading, 1 if forward > 0 else -1)
        if tracker.found and forward * math.cos(tracker.bearing) > 0:
            free = min(free, self.gap() - self._keep_out)
        return free


def check_gap(profile: Profile, gap: float, what: str) -> None:
    """Refuses a gap that the reflex would not let the robot reach."""
    if gap <= profile.safety.stop_distance:
        raise ValueError(f"{what} must be more than safety.stop_distance")
    for name, sensor in profile.sensors.items():
        if gap <= profile.stop_gap(sensor) and max(map(math.cos, sensor.bearings)) > 0.5:
            raise ValueError(
                f"{what} must be more than {profile.stop_gap(sensor):.2f} m, "
                f"where the robot stops for the blind zone of sensors.{name}"
            )
