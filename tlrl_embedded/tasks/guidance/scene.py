"""The guidance scene: the partner is a follower, driven by its own sensors alone."""

import numpy as np

from tlrl_embedded.model.layout import Start
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.guidance.follower import Follower
from tlrl_embedded.tasks.guidance.follower_program import FollowerProgram


class GuidanceScene(Scene):
    partner_program = FollowerProgram
    needs = "partner", "cage"

    def __init__(self, profile: Profile, random: np.random.Generator) -> None:
        super().__init__(profile, random)
        self._follower = Follower(profile, self.world.noise)
        self._robot = SimRobot(self.world, self.world.partner, profile.beacon.receivers)
        self._eye = GeometricEye(self.world, self.world.partner)

    def place(self) -> tuple[Pose, Pose]:
        """Unless the world places it, the follower is near its home: half an arena before the cage."""
        layout, size = self.room.layout, self.profile.arena.size
        assert layout.cage is not None
        (x, y), (ux, uy) = layout.cage.at, layout.cage.axis
        home, robot = (x - ux * size / 2, y - uy * size / 2), layout.robot
        follower: Start = layout.partner[0]
        if follower.at is None:
            follower = Start(at=home, within=size / 12, heading_deg=follower.heading_deg)
        if robot.at is None and layout.size != (size, size):
            robot = Start(at=home, within=size / 2, heading_deg=robot.heading_deg)
        return self.place_pair(robot, follower)

    def steer(self) -> None:
        self._robot.send(self._follower.command(self._robot.read(), self._eye.look()))

    def succeeded(self) -> bool:
        """The follower's centre is over the cage."""
        arena, cage, follower = self.profile.arena, self.room.layout.cage, self.world.partner.pose
        assert cage is not None
        dx, dy, (ux, uy) = follower.x - cage.at[0], follower.y - cage.at[1], cage.axis
        return abs(dx * uy - dy * ux) < arena.cage_width / 2 and -arena.cage_depth < dx * ux + dy * uy < 0
