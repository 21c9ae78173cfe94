"""Approach: come up to a moving partner, and hold a set distance. Rewards come from the camera and ranges."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tlrl_embedded.control.manoeuvres import Manoeuvre, turn, way_is_clear
from tlrl_embedded.control.primitives import ORBIT_LEFT, ORBIT_RIGHT
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.model.geometry import clamp, wrap
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.tasks.approach.scene import ApproachScene
from tlrl_embedded.tasks.caution import Caution
from tlrl_embedded.tasks.profile_file import FullProfile
from tlrl_embedded.tasks.task import Task

UNSEEN = -9.0
NEAREST, FARTHEST = -2.0, 10.0
# Left and right are folded together, so each lesson holds on both sides.
AXES = (
    Axis("excess", NEAREST, FARTHEST, bins=12, unseen=UNSEEN, unit="tolerances"),
    Axis("facing", 0, 180, bins=6, unit="degrees"),
    Axis("leaving", -1.2, 1.2, bins=5, unseen=UNSEEN, unit="of cruise speed"),
)

ACTIONS = ("toward", "creep", "stay", "ease off", "away", "circle")
TOWARD, CREEP, STAY, EASE_OFF, AWAY, CIRCLE = range(len(ACTIONS))
SPEEDS = (1.0, 0.5, 0.0, -0.5, -1.0)
"""Of the actions that face the partner, as shares of the cruise speed."""

CROWDED_REWARD, LOST_REWARD = -2.0, -1.0
PROGRESS_REWARD = 0.75
"""For each tolerance by which an action brought the gap nearer to the one to hold."""
SURE_SHARE, SURE_SECONDS = 0.9, 0.2
"""The camera errs, so it must show the gap within less than the tolerance, for a little longer."""

GAIN, STEERING, MAX_TURN_RATE = 8.0, 4.0, 3.0
"""The controller's speed for each metre of error, its turn rate for each radian, and the most of that."""

RETREAT_SECONDS = 30.0


class Approach(Task):
    axes = AXES
    layers = (Layer(["excess", "facing"]), Layer(["excess", "facing", "leaving"]))
    efficient_layers = (
        Layer(["excess", "facing"], bins=[4, 4]),
        Layer(["leaving"], bins=[2]),
        Layer(["excess", "leaving"], bins=[12, 1]),
    )
    efficient_optimism = 0.25
    efficient_trace_decay = 0.5
    residual_offsets: ClassVar = {"slower": (-0.4, 0.0)}
    residual_actions = ("circle",)
    residual_primitive_time = 0.4
    residual_gamma = 0.963
    gamma = 0.975
    actions = ACTIONS
    primitive_time = 8 / 30  # A whole number of frames at the usual rates.
    time_limit = 30.0
    scene = ApproachScene

    def __init__(self, profile: FullProfile, predictor: Predictor) -> None:
        super().__init__(profile, predictor)
        self.caution = Caution(self, profile.approach.distance)
        self._goal = profile.approach
        self._cruise = profile.wheels.cruise_speed
        self._rotation = 0.0
        self._orbit: int | None = None
        self._seen_within = False
        self._held_since = math.inf
        self._last_miss: float | None = None
        self._crowded = False

    def sense(self, reading: Reading, sighting: Sighting) -> None:
        super().sense(reading, sighting)
        seen = self.tracker.seen
        if seen is not None and seen.rotation is not None:
            self._rotation = wrap(seen.rotation)
        if seen is not None:
            # The tracker's gap is from the robot now to the partner a latency ago, and so never was the gap.
            self._seen_within = abs(self._excess(seen.distance)) < SURE_SHARE
        if self.tracker.found and self._seen_within:
            self._held_since = min(self._held_since, sighting.time)
        else:
            self._held_since = math.inf
        self._crowded |= self.caution.crowded(reading)

    def command(self, action: int) -> Command:
        if action == CIRCLE and self.tracker.found:
            return self.shield(self._circle())
        self._orbit = None
        return self.shield(self.primitives.face(0.0 if action == CIRCLE else SPEEDS[action] * self._cruise))

    def control(self) -> Command:
        """Speed in proportion to the gap's error, and turn in proportion to the partner's bearing."""
        self._orbit = None
        if not self.tracker.found:
            return self.primitives.face(0.0)
        bearing = self.tracker.bearing
        forward = clamp(GAIN * (self.caution.gap() - self._goal.distance), self._cruise)
        forward *= max(math.cos(bearing), 0.0)
        turn = clamp(STEERING * bearing, MAX_TURN_RATE) * self.profile.wheels.track / 2
        return Command(forward - turn, forward + turn, bearing)

    def shield(self, command: Command) -> Command:
        if self.caution.too_close():
            self._orbit, command = None, self.primitives.face(-self._cruise)
        return self.caution.apply(command, self.reading)

    def observe(self) -> Sequence[float]:
        velocity = self.velocity()
        if not self.tracker.found:
            return UNSEEN, 0.0, UNSEEN
        return (
            max(NEAREST, self._excess(self.tracker.distance)),
            math.degrees(abs(self._rotation)),
            UNSEEN if velocity is None else clamp(velocity.away / self._cruise, 2.0),
        )

    def judge(self) -> tuple[float, bool]:
        crowded, self._crowded = self._crowded, False
        miss = abs(self._excess(self.tracker.distance)) if self.tracker.found else None
        was, self._last_miss = self._last_miss, miss
        if crowded or miss is None:
            return CROWDED_REWARD if crowded else LOST_REWARD, False
        if self.sighting.time - self._held_since >= self._goal.hold + SURE_SECONDS:
            return 0.0, True
        cost = (min(miss, 1.0) ** 2 + min(miss / FARTHEST, 1.0)) / 2
        return (0.0 if was is None else PROGRESS_REWARD * (was - miss)) - cost, False

    def reset(self, random: np.random.Generator) -> Manoeuvre:
        """Find the partner, back off to a fresh starting gap, and face any way."""
        wanted = random.uniform(*self._goal.starting_gaps)
        while not self.tracker.found:
            yield self.command(STAY)
        until = self.reading.time + RETREAT_SECONDS
        while self.caution.gap() < wanted and self.reading.time < until:
            if way_is_clear(self, -1.0):
                yield self.command(AWAY)
                continue
            # Something is behind it, so go round to where there is room.
            circled = self.reading.time + random.uniform(1.0, 4.0)
            while self.reading.time < circled:
                yield self.command(CIRCLE)
        yield from turn(self, random.uniform(-math.pi, math.pi))

    @classmethod
    def script(cls, observation: Sequence[float]) -> int:
        """Match the partner's speed, and close the excess gap."""
        excess, _, leaving = observation
        if excess == UNSEEN:
            return STAY
        wanted = excess / 2 + (0.0 if leaving == UNSEEN else leaving)
        return min(range(len(SPEEDS)), key=lambda action: abs(SPEEDS[action] - wanted))

    def _circle(self) -> Command:
        """Set off the short way to the partner's front, and keep that way and that radius while it lasts."""
        if self._orbit is None:
            self._orbit = ORBIT_LEFT if self._rotation > 0 else ORBIT_RIGHT
            self.primitives.orbit_radius = self.tracker.distance
        return self.primitives.command(self._orbit)

    def _excess(self, distance: float) -> float:
        """How much wider the gap is than it should be, in tolerances, with the partner at this distance."""
        return (distance - 2 * self.profile.body.radius - self._goal.distance) / self._goal.tolerance
