"""The approach scene: an open room, one of the partners, and the ground truth."""

import math

import numpy as np

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.partners import PARTNERS, closing_speed, gap
from tlrl_embedded.sim.scene import Scene

ROOM = 3.25
"""Its side, over the farthest that the two start apart."""
TOUCHING = 0.001
AT_SPEED = 0.02
"""Metres a second of the robot's own motion toward the partner."""


def in_a_room(profile: Profile) -> Profile:
    """With the arena grown, if need be, to leave room for a walk."""
    side = ROOM * (max(profile.approach.starting_gaps) + 2 * profile.body.radius)
    return profile.updated({"arena.size": max(profile.arena.size, side)}, "approach")


class ApproachScene(Scene):
    def __init__(self, profile: Profile, random: np.random.Generator) -> None:
        super().__init__(profile, random)
        self._partner = PARTNERS[profile.partner.kind](self.world, random)
        self._goal = profile.approach
        self._tick = 1 / profile.camera.rate
        self.begin_episode()

    def begin_episode(self) -> None:
        self.touched = False
        self.touched_at_speed = False
        self.least_gap = gap(self.world)
        self._strayed_at = self.world.time
        self._held = False

    def place(self) -> tuple[Pose, Pose]:
        """The partner near the centre and the robot on any side of it, both facing anywhere."""
        partner, robot = self.anywhere(self.profile.arena.size / 12), self.anywhere(0.0)
        apart = self.random.uniform(*self.profile.approach.starting_gaps) + 2 * self.profile.body.radius
        side = self.random.uniform(0, math.tau)
        robot.x, robot.y = partner.x + apart * math.cos(side), partner.y + apart * math.sin(side)
        return robot, partner

    def steer(self) -> None:
        self._keep_score()
        self._partner.walk(self._tick)

    def succeeded(self) -> bool:
        """The gap was held for long enough, and the two never touched."""
        self._keep_score()
        return self._held and not self.touched

    def _keep_score(self) -> None:
        now, between = self.world.time, gap(self.world)
        self.least_gap = min(self.least_gap, between)
        if between < TOUCHING:
            self.touched = True
            self.touched_at_speed |= closing_speed(self.world) > AT_SPEED
        if abs(between - self._goal.distance) > self._goal.tolerance:
            self._strayed_at = now
        self._held |= now - self._strayed_at >= self._goal.hold
