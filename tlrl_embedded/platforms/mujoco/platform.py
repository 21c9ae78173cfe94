"""The virtual platform's board and vision, in a world that MuJoCo moves and draws."""

from contextlib import ExitStack, closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.protocols import Clock, Eye
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.platforms.emulated import VirtualPlatform
from tlrl_embedded.platforms.mujoco.camera import MujocoCamera
from tlrl_embedded.platforms.mujoco.engine import MujocoEngine
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.vision.camera_eye import new_detector
from tlrl_embedded.vision.detector import Detector


class MujocoPlatform(VirtualPlatform):
    """Each episode has a model of its own, since a scene may furnish a new room."""

    def _open(self, opened: ExitStack) -> None:
        self._cameras = opened.enter_context(ExitStack())
        super()._open(opened)

    def _prepare(self, opened: ExitStack) -> None:
        self._cameras = opened.enter_context(ExitStack())
        super()._prepare(opened)

    def _stage(self, random: np.random.Generator) -> Scene:
        self._cameras.close()
        scene = self._new_scene(self._truth, random)
        self._engine = scene.world.engine = MujocoEngine(scene.world)
        self._camera = self._new_camera(scene.world.robot, random)
        return scene

    def _new_eye(self) -> Eye:
        return self._eye_of(self.scene.world.robot, self._camera)

    def _new_partner_eye(self, random: np.random.Generator) -> Eye:
        partner = self.scene.world.partner
        return self._eye_of(partner, self._new_camera(partner, random))

    def _arriving_frame(self) -> NDArray[Any]:
        return self._camera.arriving_frame()

    def _new_camera(self, body: Body, random: np.random.Generator) -> MujocoCamera:
        return self._cameras.enter_context(closing(MujocoCamera(self._engine, body, random)))

    def _eye_of(self, body: Body, camera: MujocoCamera) -> Eye:
        return _Eye(body, camera, new_detector(self.profile), self._wiring, self.profile.camera.latency)


class _Eye:
    def __init__(
        self, body: Body, camera: MujocoCamera, detector: Detector, clock: Clock, latency: float
    ) -> None:
        self._body, self._camera, self._detector = body, camera, detector
        self._clock, self._latency = clock, latency
        self.frame: NDArray[np.uint8] | None = None

    def look(self) -> Sighting:
        if self.frame is None or not self._body.camera_frozen:
            self.frame = self._camera.arriving_frame()
        return self._detector.detect(self.frame, self._clock.now() - self._latency)
