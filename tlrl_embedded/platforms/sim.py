"""The simulator alone, with no board and no pixels."""

import numpy as np

from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.base import USUAL, NoEye, Platform, RunOptions
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scanner import Scanner
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.twin import TwinEye, TwinRobot, vary


class SimPlatform(Platform):
    """With a `twin.spread`, each episode has another of the robots that the profile may describe."""

    def __init__(self, profile: Profile, scene: type[Scene] = Scene, options: RunOptions = USUAL) -> None:
        super().__init__(profile, scene, options)
        if options.arbiter is not None:  # Timing would slow a run that nobody watches.
            self.latencies = Latencies(in_real_time=False)

    def reset(self, random: np.random.Generator) -> None:
        profile = self.profile
        if profile.twin.spread:
            variation = vary(profile, random)
            self.scene = self._new_scene(variation.truth, random)
            self.robot, self.eye = (
                TwinRobot(self.scene.world, profile, variation),
                TwinEye(self.scene.world, profile),
            )
        else:
            self.scene = self._new_scene(profile, random)
            world = self.scene.world
            self.robot = SimRobot(world, world.robot, scanner=Scanner(world, world.robot))
            self.eye = GeometricEye(world, world.robot)
        if not profile.camera.present:
            self.eye = NoEye(self.scene)
        self.clock = self._paced(self.scene)
