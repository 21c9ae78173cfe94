"""The approach scene: an open room, one of the partners, and the ground truth."""

import math

import numpy as np

from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.partners import PARTNERS, closing_speed, gap
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.profile_file import FullProfile

NOTICE = 3
"""A partner minds the robot up to this many tolerances beyond the distance to hold."""
TOUCHING = 0.001
AT_SPEED = 0.02
"""Metres a second of the robot's own motion toward the partner."""


class ApproachScene(Scene):
    def __init__(self, profile: FullProfile, random: np.random.Generator) -> None:
        self._goal = goal = profile.approach
        super().__init__(profile, random)
        self._partner = PARTNERS[profile.partner.kind](
            self.world, random, goal.distance + NOTICE * goal.tolerance
        )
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
        apart = self.random.uniform(*self._goal.starting_gaps) + 2 * self.profile.body.radius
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
