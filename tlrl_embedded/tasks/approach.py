"""Approach: come up to a moving partner, and hold a set distance. Rewards come from the camera and IR."""

import math
from collections.abc import Sequence

from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.model.geometry import clamp, wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.tasks.caution import Caution
from tlrl_embedded.tasks.primitives import ORBIT_LEFT, ORBIT_RIGHT
from tlrl_embedded.tasks.task import Task

UNSEEN = -9.0
STARTING_GAPS = (2.0, 3.5)
"""The range of an episode's first gap, in distances to hold."""

ACTIONS = ("toward", "creep", "stay", "ease off", "away", "orbit left", "orbit right")
TOWARD, CREEP, STAY, EASE_OFF, AWAY, GO_LEFT, GO_RIGHT = range(len(ACTIONS))
SPEEDS = (1.0, 0.5, 0.0, -0.5, -1.0)
"""Of the actions that face the partner, as shares of the cruise speed."""

NEAREST, FARTHEST = -2.0, 10.0
AXES = (
    Axis("excess", NEAREST, FARTHEST, bins=12, unseen=UNSEEN, unit="tolerances"),
    Axis("facing", -0.5, 0.5, bins=8, unseen=UNSEEN, unit="turns"),
    Axis("bearing", -0.25, 0.25, bins=3, unseen=UNSEEN, unit="turns"),
    Axis("leaving", -1.2, 1.2, bins=5, unseen=UNSEEN, unit="of cruise speed"),
    Axis("crossing", -1.2, 1.2, bins=3, unseen=UNSEEN, unit="of cruise speed"),
)
SURE_SHARE, SURE_SECONDS = 0.9, 0.2
"""The camera errs and lags, so it must show the gap within less than the tolerance, for a little longer."""


class Approach(Task):
    axes = AXES
    layers = (Layer(["excess", "facing"]), Layer(["excess", "facing", "leaving", "crossing"]))
    efficient_layers = (
        Layer(["excess", "facing"], bins=[6, 6]),
        Layer(["excess", "leaving"], bins=[12, 2]),
        Layer(["bearing"], bins=[2]),
    )
    symmetry = Symmetry([*range(len(SPEEDS)), GO_RIGHT, GO_LEFT], flip=["facing", "bearing", "crossing"])
    actions = ACTIONS
    time_limit = 30.0

    def __init__(self, profile: Profile, predictor: Predictor) -> None:
        super().__init__(profile, predictor)
        self.caution = Caution(profile, self.tracker)
        self._goal = profile.approach
        self._cruise = profile.wheels.cruise_speed
        self._widths = 2 * profile.body.radius
        self._action = STAY
        self._held_since = math.inf
        self._crowded = False

    def sense(self, reading: Reading, sighting: Sighting) -> None:
        super().sense(reading, sighting)
        if self.tracker.found and abs(self._excess()) < SURE_SHARE:
            self._held_since = min(self._held_since, sighting.time)
        else:
            self._held_since = math.inf
        self._crowded |= self.caution.crowded(reading)

    def command(self, action: int) -> Command:
        if action < len(SPEEDS):
            command = self.primitives.face(SPEEDS[action] * self._cruise)
        else:
            if action != self._action or not self.tracker.found:
                self.primitives.orbit_radius = self.tracker.distance
            command = self.primitives.command(ORBIT_LEFT if action == GO_LEFT else ORBIT_RIGHT)
        self._action = action
        return self.caution.apply(command, self.reading)

    def observe(self) -> Sequence[float]:
        seen, velocity = self.tracker.seen, self.velocity()
        if not self.tracker.found:
            return (UNSEEN,) * len(AXES)
        rotation = None if seen is None else seen.rotation
        return (
            max(NEAREST, self._excess()),
            UNSEEN if rotation is None else wrap(rotation) / math.tau,
            self.tracker.bearing / math.tau,
            *((UNSEEN, UNSEEN) if velocity is None else (clamp(v / self._cruise, 2.0) for v in velocity)),
        )

    def judge(self) -> tuple[float, bool]:
        crowded, self._crowded = self._crowded, False
        if crowded:
            return -2.0, False
        if not self.tracker.found:
            return -1.0, False
        if self.sighting.time - self._held_since >= self._goal.hold + SURE_SECONDS:
            return 0.0, True
        miss = abs(self._excess())
        return -0.5 * min(miss, 1.0) ** 2 - 0.5 * min(miss / FARTHEST, 1.0), False

    @classmethod
    def script(cls, observation: Sequence[float]) -> int:
        """Match the partner's speed, and close the excess gap."""
        excess, _, _, leaving, _ = observation
        if excess == UNSEEN:
            return STAY
        wanted = excess / 2 + (0.0 if leaving == UNSEEN else leaving)
        return min(range(len(SPEEDS)), key=lambda action: abs(SPEEDS[action] - wanted))

    def _excess(self) -> float:
        """How much wider the gap is than it should be, in tolerances."""
        return (self.tracker.distance - self._widths - self._goal.distance) / self._goal.tolerance
