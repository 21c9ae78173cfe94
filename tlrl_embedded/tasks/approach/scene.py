"""The approach scene: an open room, one of the partners, and the ground truth."""

import math

import numpy as np

from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.floor import TRIES
from tlrl_embedded.sim.partners import closing_speed, gap, new_partner
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.world import TOUCHING
from tlrl_embedded.tasks.profile_file import FullProfile

NOTICE = 3
"""A partner minds the robot up to this many tolerances beyond the distance to hold."""
AT_SPEED = 0.02
"""Metres a second of the robot's own motion toward the partner."""


class ApproachScene(Scene):
    needs = ("partner",)

    def __init__(self, profile: FullProfile, random: np.random.Generator) -> None:
        self._goal = goal = profile.approach
        super().__init__(profile, random)
        self._partner = new_partner(self.world, random, goal.distance + NOTICE * goal.tolerance)
        self._tick = 1 / profile.camera.rate
        self.begin_episode()

    def begin_episode(self) -> None:
        self.touched = False
        self.touched_at_speed = False
        self.least_gap = gap(self.world)
        self._strayed_at = self.world.time
        self._held = False

    def place(self) -> tuple[Pose, Pose]:
        """Unless the world places the robot, it is on any side of the partner, with nothing between them."""
        layout, radius = self.room.layout, self.profile.body.radius
        if layout.robot.at:
            return self.place_pair(layout.robot, layout.partner[0])
        for _ in range(TRIES):
            partner, robot = self.draw_start("the partner", layout.partner[0], radius), self.anywhere(0.0)
            apart = self.random.uniform(*self._goal.starting_gaps) + 2 * radius
            side = self.random.uniform(0, math.tau)
            ux, uy = math.cos(side), math.sin(side)
            robot.x, robot.y = partner.x + apart * ux, partner.y + apart * uy
            if self.is_free(robot, radius) and self.room.cast(partner.x, partner.y, ux, uy, apart) == apart:
                return robot, partner
        raise ValueError(
            f"approach starts with a clear gap of at least {self._goal.starting_gaps[0]:g} m to the partner, "
            "and the world has no room for that; give [robot] a place, or lower approach.distance"
        )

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
