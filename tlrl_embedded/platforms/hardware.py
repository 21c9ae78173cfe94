"""A real board and a real camera, in real time."""

import math
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.control.driver import Driver, driver_for
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.real_time import RealClock, RealTime
from tlrl_embedded.control.user_devices import UserEye, open_user_eye
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.platforms.base import USUAL, NoEye, Platform, RunOptions
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.vision.camera_eye import CameraEye

FRAME_TIMEOUT, POLL_SECONDS = 1.0, 0.001


class RealBoard(Platform):
    """The part that every platform with real motors shares."""

    def connect(self, profile: Profile) -> AbstractContextManager[Driver]:
        return driver_for(profile).open(profile, RealClock())

    def _prepare(self, opened: ExitStack) -> None:
        self.clock = RealClock()

    def _open(self, opened: ExitStack) -> None:
        self.robot = self._driver = driver = opened.enter_context(self.connect(self.profile))
        self.clock = self._real_time = RealTime(getattr(driver, "catch_up", None))
        self.firmware, self.latencies = driver.firmware, Latencies(in_real_time=True)

    def ticking(self) -> AbstractContextManager[None]:
        return self._real_time.ticking()

    def link_statistics(self) -> dict[str, int]:
        return self._driver.statistics()

    def health(self) -> dict[str, Any]:
        return {**super().health(), "real_time": self._real_time.granted}


class HardwarePlatform(RealBoard):
    def __init__(
        self, profile: Profile, scene: type[Scene] = Scene, options: RunOptions = USUAL, beacon: bool = False
    ) -> None:
        """With `beacon` the robot also reads its beacon receivers."""
        profile.check_driver()
        super().__init__(profile, scene, options)
        self._beacon = beacon
        self._camera: CameraEye | None = None
        self._last_given = -math.inf

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        if isinstance(error[1], RobotError) and self._eye.error:
            # The loop knows only that frames are late; the eye knows why.
            raise RobotError(f"the robot has stopped for lack of frames: {self._eye.error}") from error[1]

    def reset(self, random: np.random.Generator) -> None:
        """Only a person, or the robot itself, can put a real world back in place."""

    def connect(self, profile: Profile) -> AbstractContextManager[Driver]:
        if self._beacon:
            return driver_for(profile).open_with_beacon(profile, RealClock())
        return super().connect(profile)

    def next_frame(self) -> tuple[NDArray[Any], float]:
        if self._camera is None:
            undetecting = CameraEye(self.profile, self.clock, lambda _, time: Sighting(time, {}))
            self._camera = self._opened.enter_context(undetecting)
        camera, deadline = self._camera, self.clock.now() + FRAME_TIMEOUT
        while (exposed := camera.look().time) <= self._last_given or camera.frame is None:
            if camera.error or self.clock.now() > deadline:
                raise RobotError(camera.error or "the camera has stopped giving frames: check its cable")
            self.clock.wait_until(self.clock.now() + POLL_SECONDS)
        self._last_given = exposed
        return camera.frame, exposed + self.profile.camera.latency

    def ticking(self) -> AbstractContextManager[None]:
        if self._eye.error:
            raise RobotError("the camera has failed, and no frames will come")
        return super().ticking()

    def _open(self, opened: ExitStack) -> None:
        own, clock = self.profile.camera.own_eye, RealClock()
        eye: AbstractContextManager[CameraEye | UserEye | NoEye] = nullcontext(NoEye(clock))
        if self.profile.camera.present:
            eye = open_user_eye(own, self.profile, clock) if own else CameraEye(self.profile, clock)
        # In this order the motors are stopped before the camera, which may hang, is closed.
        self.eye = self._eye = opened.enter_context(eye)
        super()._open(opened)
