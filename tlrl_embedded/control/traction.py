"""Notices, from the robot's own sensors, that it is not going where it is told."""

import math

from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.model.geometry import bearing_of, wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting

STALLED, BLOCKED, SPINNING = (
    "a wheel is driven and does not turn",
    "an obstacle has blocked its way for long",
    "its wheels turn, and nothing that it senses changes",
)
STILL = Command(0.0, 0.0, 0.0)
STALL_SECONDS, BLOCKED_SECONDS = 2.0, 10.0
SLOWEST = 0.1
"""Of top speed. A wheel that is asked for less may rightly stand still."""
SPIN_METRES = 0.4
"""Wheel travel that must change how the cage looks. With no cage in view, it is the arena's diagonal."""


class Traction:
    """`stuck` says why, and stays until `clear`. Give it each tick's command, then what was sensed."""

    def __init__(self, profile: Profile) -> None:
        # The firmware's reflex may act a little before the loop's.
        wary = profile.safety.model_copy(update={"stop_distance": 1.25 * profile.reflex_distance})
        self._reflex = Reflex(profile.model_copy(update={"safety": wary}))
        self._slowest = SLOWEST * profile.wheels.top_speed
        self._fastest = profile.safety.max_speed
        self._diagonal = math.sqrt(2) * profile.arena.size
        self._focal = profile.camera.focal
        self.clear()

    def clear(self) -> None:
        self.stuck = ""
        self.view_changes = 0
        self.wanted = STILL
        self.backing = False
        """Whether it was last told to go backward."""
        self._last: Reading | None = None
        self._stalled = [0.0, 0.0]
        self._blocked = 0.0
        self._anchor: tuple[Reading, dict[str, tuple[float, float]]] | None = None

    def update(self, reading: Reading, sighting: Sighting) -> None:
        last, self._last = self._last, reading
        if last is not None and reading.time > last.time:
            self._check_wheels(last, reading)
        self._check_view(reading, sighting)
        # A tick with no command, as under a person's stop, asks nothing of the wheels.
        self.wanted = STILL

    def _check_wheels(self, last: Reading, reading: Reading) -> None:
        seconds, allowed = min(reading.time - last.time, 0.2), self._reflex.apply(self.wanted, last)
        wheels = (allowed.left, reading.left - last.left), (allowed.right, reading.right - last.right)
        for side, (speed, travel) in enumerate(wheels):
            if abs(speed) > self._slowest:
                turning = abs(travel) > 0.15 * min(abs(speed), self._fastest) * seconds
                self._stalled[side] = max(0.0, self._stalled[side] + (-2 if turning else 1) * seconds)
        if self.wanted.left + self.wanted.right:
            self.backing = self.wanted.left + self.wanted.right < 0
        if allowed is not self.wanted:
            self._blocked += seconds
        elif abs(allowed.left + allowed.right) > self._slowest:
            self._blocked = max(0.0, self._blocked - 4 * seconds)
        if max(self._stalled) > STALL_SECONDS:
            self.stuck = self.stuck or STALLED
        elif self._blocked > BLOCKED_SECONDS:
            self.stuck = self.stuck or BLOCKED

    def _check_view(self, reading: Reading, sighting: Sighting) -> None:
        places = {
            name: (reading.neck + bearing_of(seen.x, self._focal), seen.distance)
            for name, seen in sighting.objects.items()
            if 0 < seen.x < 1
        }
        # The cage stands still, so it is a better witness than anything that may move by itself.
        if "cage" in places:
            places = {"cage": places["cage"]}
        if self._anchor is not None:
            then, were = self._anchor
            if _same_ranges(then.ir, reading.ir) and _same_places(were, places):
                travel = max(abs(reading.left - then.left), abs(reading.right - then.right))
                if travel > (SPIN_METRES if "cage" in places else self._diagonal):
                    self.stuck = self.stuck or SPINNING
                return
            self.view_changes += 1
        self._anchor = reading, places


def _same_ranges(before: tuple[float, ...], after: tuple[float, ...]) -> bool:
    """An IR sensor's noise grows with the range."""
    return not any(abs(a - b) > 0.01 + 0.5 * min(a, b) for a, b in zip(before, after, strict=True))


def _same_places(before: dict[str, tuple[float, float]], after: dict[str, tuple[float, float]]) -> bool:
    return before.keys() == after.keys() and all(
        abs(wrap(bearing - before[name][0])) < 0.1 and abs(distance - before[name][1]) < 0.03 + 0.1 * distance
        for name, (bearing, distance) in after.items()
    )
