"""A robot and its camera outside any task, for the tools that measure and check it."""

import math
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol, Self

import numpy as np
from cv2.typing import MatLike

from firmware_bridge.emulators.faults import Faults, FaultyLink
from tlrl_embedded.control.clock import RealClock
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.runs.backends import open_real_robot
from tlrl_embedded.runs.backends.boards import Driver, emulator
from tlrl_embedded.runs.backends.wiring import Wiring
from tlrl_embedded.runs.user.devices import UserRobot
from tlrl_embedded.sim.optics import WHITE, Tint
from tlrl_embedded.sim.rendered_eye import arriving_frame
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.camera_eye import CameraEye

FRAME_TIMEOUT, POLL_SECONDS = 1.0, 0.001


class Workshop(Protocol):
    @property
    def clock(self) -> Clock: ...

    def robot(self, profile: Profile) -> AbstractContextManager[Driver | UserRobot]:
        """Configured from the profile as believed so far. One at a time; leaving it stops the motors."""

    def frame(self) -> tuple[MatLike, float]:
        """Waits for a frame not given before: BGR as the camera sends it, and when it arrived."""


class RealWorkshop:
    """A context manager. The camera is opened for the first frame, so a job without any needs none."""

    def __init__(self, profile: Profile) -> None:
        self.clock = RealClock()
        # With no latency, an eye stamps each frame with its arrival.
        self._profile = profile.updated({"camera.latency": 0.0}, "the workshop")
        self._opened = ExitStack()
        self._eye: CameraEye | None = None
        self._given = -math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def robot(self, profile: Profile) -> AbstractContextManager[Driver | UserRobot]:
        return open_real_robot(profile)

    def frame(self) -> tuple[MatLike, float]:
        if self._eye is None:
            self._eye = self._opened.enter_context(CameraEye(self._profile, self.clock, self._keep))
        deadline = self.clock.now() + FRAME_TIMEOUT
        while (arrival := self._eye.look().time) <= self._given:
            if self._eye.error or self.clock.now() > deadline:
                raise RobotError(self._eye.error or "the camera has stopped giving frames: check its cable")
            self.clock.wait_until(self.clock.now() + POLL_SECONDS)
        self._given = arrival
        return self._frame, arrival

    def _keep(self, frame: MatLike, time: float) -> Sighting:
        self._frame = frame
        return Sighting(time, {})


class VirtualWorkshop:
    """The firmware and rendered frames, on a robot whose true profile the tools are not told.

    It starts near the arena's middle, facing the cage and its partner, which never moves by itself.
    """

    def __init__(
        self, true_profile: Profile, tint: Tint = WHITE, seed: int = 0, faults: Faults | None = None
    ) -> None:
        self._truth = true_profile
        self._random = np.random.default_rng(seed)
        self._renderer = Renderer(true_profile, seed, tint)
        self._given = -1
        self.link = FaultyLink(emulator("virtual"), faults or Faults())
        reach, ahead = true_profile.arena.size / 6, math.pi / 2
        self._scene = self._staged(Pose(0.0, -reach, ahead, 0.0), Pose(0.0, reach, ahead, 0.0))
        self.clock = Wiring(self.link, self._scene)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.link.close()

    def robot(self, profile: Profile) -> AbstractContextManager[Driver | UserRobot]:
        return SerialRobot(self.link.connect, profile, self.clock)

    def frame(self) -> tuple[MatLike, float]:
        rate = self._truth.camera.rate
        # The allowance is for the clock's rounding to microseconds.
        self._given = max(self._given + 1, math.ceil(self.clock.now() * rate - 1e-3))
        self.clock.wait_until(self._given / rate)
        return arriving_frame(self.world, self._renderer), self.clock.now()

    @property
    def world(self) -> World:
        """The ground truth. Each `place` makes a new one."""
        return self._scene.world

    def place(self, robot: Pose, partner: Pose) -> None:
        """Put both down, at rest. The neck stays where its servo holds it."""
        self._scene = self._staged(robot, partner)
        self.clock.carry_to(self._scene)

    def lift(self, up: bool) -> None:
        """Lifted, the wheels turn in the air and the IR sensors see nothing. The neck and camera work."""
        self.clock.lift(up)

    def _staged(self, robot: Pose, partner: Pose) -> Scene:
        class Staged(Scene):
            def place(self) -> tuple[Pose, Pose]:
                return _copy(robot), _copy(partner)

        return Staged(self._truth, self._random)


def _copy(pose: Pose) -> Pose:
    return Pose(pose.x, pose.y, pose.heading, pose.neck)
