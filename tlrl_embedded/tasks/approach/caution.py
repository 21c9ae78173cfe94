"""Keeps a robot gentle near a person, whatever action it explores."""

import math

from tlrl_embedded.control.tracker import Tracker
from tlrl_embedded.model.values import Command, Reading
from tlrl_embedded.tasks.profile_file import FullProfile

BRAKING_SECONDS = 0.4
"""The robot goes no faster than would use up the free space in this time."""


class Caution:
    """It never travels blind, never closes in past half the distance to hold, and slows for what IR sees."""

    def __init__(self, profile: FullProfile, tracker: Tracker) -> None:
        self._tracker = tracker
        self._widths = 2 * profile.body.radius
        self._keep_out = profile.approach.distance / 2
        self._stop_distance = profile.safety.stop_distance
        self._reach = profile.ir.reach
        self._ahead = [i for i, angle in enumerate(profile.ir.angles_deg) if abs(angle) < 90]
        self._behind = [i for i, angle in enumerate(profile.ir.angles_deg) if abs(angle) > 90]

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
        """Whether IR shows anything within the stop distance."""
        return min(reading.ir) < self._stop_distance

    def _free_space(self, forward: float, reading: Reading) -> float:
        tracker = self._tracker
        if not tracker.found:
            return 0.0
        free = math.inf
        if forward * math.cos(tracker.bearing) > 0:
            free = self.gap() - self._keep_out
        for sensor in self._ahead if forward > 0 else self._behind:
            if reading.ir[sensor] < self._reach:
                free = min(free, reading.ir[sensor] - self._stop_distance)
        return free
