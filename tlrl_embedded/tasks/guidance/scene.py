"""The guidance scene: the partner is a follower, driven by its own sensors alone."""

import numpy as np

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.guidance.follower import Follower
from tlrl_embedded.tasks.guidance.following import FollowerProgram


class GuidanceScene(Scene):
    partner_program = FollowerProgram

    def __init__(self, profile: Profile, random: np.random.Generator) -> None:
        super().__init__(profile, random)
        self._follower = Follower(profile, self.world.noise)
        self._robot = SimRobot(self.world, self.world.partner, profile.beacon.receivers)
        self._eye = GeometricEye(self.world, self.world.partner)

    def steer(self) -> None:
        self._robot.send(self._follower.command(self._robot.read(), self._eye.look()))

    def succeeded(self) -> bool:
        """The follower's centre is over the cage."""
        arena, follower = self.profile.arena, self.world.partner.pose
        return abs(follower.x) < arena.cage_width / 2 and follower.y > arena.size / 2 - arena.cage_depth
