"""A real board, in real time."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from tlrl_embedded.control.clock import RealClock
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.real_time import RealTime
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends.base import Backend, Rig
from tlrl_embedded.runs.backends.bench import BenchRobot
from tlrl_embedded.runs.backends.boards import Driver, driver
from tlrl_embedded.runs.backends.rendered_scenes import RenderedScenes
from tlrl_embedded.runs.user.devices import UserEye, UserRobot, open_user_eye, open_user_robot

if TYPE_CHECKING:
    from tlrl_embedded.vision.camera_eye import CameraEye


class RealBackend(Backend):
    def __init__(self, robot: Driver | UserRobot) -> None:
        self.firmware = robot.firmware
        self._robot = robot
        self._clock = RealTime(robot.catch_up if isinstance(robot, SerialRobot) else None)
        self._latencies = Latencies(in_real_time=True)

    def health(self) -> dict[str, Any]:
        return {
            "latency_ms": self._latencies.in_milliseconds(),
            "link": self._robot.statistics(),
            "real_time": self._clock.granted,
        }


class BenchBackend(RealBackend):
    def __init__(self, robot: Driver | UserRobot, scenes: RenderedScenes, continuous: bool = False) -> None:
        super().__init__(robot)
        self._scenes = scenes
        self._continuous = continuous
        self._rig: Rig | None = None

    @contextmanager
    def rig(self, random: np.random.Generator) -> Iterator[Rig]:
        with self._clock.ticking():
            if self._rig is None or not self._continuous:
                scene = self._scenes.scene(random)
                robot = BenchRobot(self._robot, scene, self._clock)
                eye = self._scenes.eye(scene, robot.origin)
                self._rig = Rig(robot, eye, self._clock, scene, self._latencies)
            yield self._rig


class HardwareBackend(RealBackend):
    def __init__(
        self, robot: Driver | UserRobot, eye: "CameraEye | UserEye", get_ready: Callable[[], None] | None
    ) -> None:
        super().__init__(robot)
        self._eye = eye
        self._get_ready = get_ready

    @contextmanager
    def rig(self, random: np.random.Generator) -> Iterator[Rig]:
        if self._eye.error:
            raise RobotError("the camera has failed, and no frames will come")
        if self._get_ready:
            self._get_ready()
        with self._clock.ticking():
            yield Rig(self._robot, self._eye, self._clock, None, self._latencies)


@contextmanager
def open_hardware(
    profile: Profile, get_ready: Callable[[], None] | None = None, beacon: bool = False
) -> Iterator[HardwareBackend]:
    # In this order the motors are stopped before the camera, which may hang, is closed.
    with open_real_eye(profile) as eye, open_real_robot(profile, beacon) as robot:
        try:
            yield HardwareBackend(robot, eye, get_ready)
        except RobotError as error:
            if eye.error is None:
                raise
            # The loop knows only that frames are late; the eye knows why.
            raise RobotError(f"the robot has stopped for lack of frames: {eye.error}") from error


def open_real_eye(profile: Profile) -> AbstractContextManager["CameraEye | UserEye"]:
    from tlrl_embedded.vision.camera_eye import CameraEye

    own = profile.camera.eye
    return open_user_eye(own, profile, RealClock()) if own else CameraEye(profile, RealClock())


def open_real_robot(profile: Profile, beacon: bool = False) -> AbstractContextManager[Driver | UserRobot]:
    own = profile.board.robot
    return open_user_robot(own, profile, RealClock()) if own else driver(profile, RealClock(), beacon)
