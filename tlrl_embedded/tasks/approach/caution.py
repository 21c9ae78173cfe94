"""Keeps a robot gentle near a person, whatever action it explores."""

import math

from tlrl_embedded.control.obstacles import Obstacles
from tlrl_embedded.control.tracker import Tracker
from tlrl_embedded.model.values import Command, Reading
from tlrl_embedded.tasks.profile_file import FullProfile

BRAKING_SECONDS = 0.4
"""The robot goes no faster than would use up the free space in this time."""


class Caution:
    """It never travels blind, never closes in past half the distance to hold, and slows for obstacles."""

    def __init__(self, profile: FullProfile, tracker: Tracker, obstacles: Obstacles) -> None:
        self._tracker, self._obstacles = tracker, obstacles
        self._widths = 2 * profile.body.radius
        self._keep_out = profile.approach.distance / 2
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
        if not tracker.found:
            return 0.0
        free = self._obstacles.free_travel(reading, 1 if forward > 0 else -1)
        if forward * math.cos(tracker.bearing) > 0:
            free = min(free, self.gap() - self._keep_out)
        return free
