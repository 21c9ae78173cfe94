"""A real board with its wheels in the air, whose wheels and neck move a simulated robot."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from tlrl_embedded.model.geometry import clamp
from tlrl_embedded.model.protocols import Clock, Robot
from tlrl_embedded.model.values import Command, Reading
from tlrl_embedded.platforms.base import NoEye
from tlrl_embedded.platforms.hardware import RealBoard
from tlrl_embedded.sim.body import Wheel
from tlrl_embedded.sim.rendered_eye import RenderedEye
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scanner import Scanner
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.vision.camera_eye import new_detector


class BenchPlatform(RealBoard):
    def reset(self, random: np.random.Generator) -> None:
        self.scene = self._new_scene(self.profile, random)
        self._renderer.reseed(int(random.integers(2**32)))
        self.robot = robot = BenchRobot(self._driver, self.scene, self.clock)
        self.eye = RenderedEye(self.scene.world, self._renderer, new_detector(self.profile), robot.origin)
        if not self.profile.camera.present:
            self.eye = NoEye(self.clock)

    def _open(self, opened: ExitStack) -> None:
        self._renderer = Renderer(self.profile)
        super()._open(opened)


class BenchRobot:
    """The real robot's readings with the simulated one's ranges. Each `read` brings the scene up to now."""

    def __init__(self, real: Robot, scene: Scene, clock: Clock) -> None:
        self.origin = clock.now()
        """The clock's time when the scene's was 0."""
        self._real = real
        self._scene = scene
        self._clock = clock
        self._body = scene.world.robot
        self._simulated = SimRobot(scene.world, self._body)
        self._scanner = Scanner(scene.world, self._body)
        self._first: Reading | None = None

    def read(self) -> Reading:
        reading = self._real.read()
        if self._first is None:
            self._first, self._body.pose.neck = reading, reading.neck
        seconds = self._clock.now() - self.origin - self._scene.now()
        if seconds > 0:
            self._roll_to(self._body.left, reading.left - self._first.left, seconds)
            self._roll_to(self._body.right, reading.right - self._first.right, seconds)
            self._body.neck_target = reading.neck
            self._scene.wait_until(self._scene.now() + seconds)
        simulated = self._simulated.read()
        scans = self._scanner.scans(self.origin + self._scene.now())
        return replace(reading, ir=simulated.ir, ir_counts=simulated.ir_counts, scans=scans)

    def send(self, command: Command) -> Command:
        return self._real.send(command)

    def stop(self) -> None:
        self._real.stop()

    def recover(self) -> None:
        self._real.recover()

    def _roll_to(self, wheel: Wheel, travel: float, seconds: float) -> None:
        # The real motor has had its lag already. What is too far for this step is made up in the next.
        wheel.speed = clamp((travel - wheel.travel) / seconds, self._scene.profile.wheels.top_speed)
        wheel.aim_for(wheel.speed)
