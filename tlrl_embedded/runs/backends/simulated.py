"""The simulator alone, with no board and no pixels."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends.base import Backend, Rig
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.twin import TwinEye, TwinRobot
from tlrl_embedded.sim.variation import vary


class SimBackend(Backend):
    def __init__(self, profile: Profile, scene: type[Scene]) -> None:
        self._profile = profile
        self._scene = scene

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        scene = self._scene(self._profile, random)
        world = scene.world
        return nullcontext(Rig(SimRobot(world, world.robot), GeometricEye(world, world.robot), scene, scene))


class TwinBackend(SimBackend):
    """Each episode has another of the robots that the profile may describe."""

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        variation = vary(self._profile, random)
        scene = self._scene(variation.truth, random)
        robot = TwinRobot(scene.world, self._profile, variation)
        return nullcontext(Rig(robot, TwinEye(scene.world, self._profile), scene, scene))
