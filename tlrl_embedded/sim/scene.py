"""One episode's world: where the robots start, what the partner does, and what counts as success."""

import math
from typing import Any, cast

import numpy as np

from tlrl_embedded.model.geometry import length
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.world import World


class Scene:
    """A motionless partner near the centre, and the robot anywhere. Subclass it to change either.

    A scene is also its world's Clock: waiting on it moves the world.
    """

    # If the partner is a robot, what its own computer runs. `platforms.emulated.PartnerProgram` is its shape.
    partner_program = cast(Any, None)

    def __init__(self, profile: Profile, random: np.random.Generator) -> None:
        self.profile = profile
        self.random = random
        robot, partner = self.place()
        self.world = World(profile, Noise(random), robot, partner)
        self._period = 1 / profile.camera.rate
        self._steer_at = 0.0
        self.steered = True
        """False while the partner has a board of its own."""

    def place(self) -> tuple[Pose, Pose]:
        """The robot's and the partner's starting poses."""
        arena, radius = self.profile.arena.size, self.profile.body.radius
        while True:
            robot, partner = self.anywhere(arena / 2 - radius), self.anywhere(arena / 12)
            apart = length(robot.x - partner.x, robot.y - partner.y)
            if length(partner.x, partner.y) <= arena / 12 and apart > 3 * radius:
                return robot, partner

    def steer(self) -> None:
        """Move the partner. Called at the camera's rate."""

    def begin_episode(self) -> None:
        """Under `--unattended` one scene serves every episode: forget here what `succeeded` has noted."""

    def succeeded(self) -> bool | None:
        """The ground truth at the episode's end, or None to take the task's word for it."""
        return None

    def anywhere(self, reach: float) -> Pose:
        """A pose within `reach` of the centre along both axes, facing any way."""
        x, y, half_turns = self.random.uniform(-1, 1, 3).tolist()
        return Pose(x * reach, y * reach, half_turns * math.acos(-1), 0.0)

    def now(self) -> float:
        return self.world.time

    def wait_until(self, deadline: float) -> None:
        rounding = 1e-9
        while self.world.time < deadline - rounding:
            if self.world.time >= self._steer_at - rounding:
                self._steer_at += self._period
                if self.steered:
                    self.steer()
            self.world.step(min(deadline, self._steer_at) - self.world.time)
