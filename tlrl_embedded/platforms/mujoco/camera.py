"""A robot's camera in MuJoCo: lit pictures, gathered over the exposure, through the profile's lens."""

import math

import cv2
import mujoco
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.platforms.mujoco.engine import MujocoEngine
from tlrl_embedded.platforms.mujoco.scenery import BACKDROP, GAMMA, HIDDEN
from tlrl_embedded.sim.body import Body

SOFTNESS = 0.6
"""The lens's blur, as a standard deviation in pixels."""
MAX_PICTURES, MAX_PAN, MAX_SLIDE = 4, 16.0, 3.0
"""An exposure is the mean of pictures drawn through it, each smeared by the pan between it and the next.

From one to the next, the view pans at most so many pixels, and a body slides so many over what is behind it.
"""


class MujocoCamera:
    def __init__(self, engine: MujocoEngine, body: Body, random: np.random.Generator) -> None:
        profile = engine.world.profile
        self._engine, self._camera, self._model = engine, profile.camera, engine.model
        self._data = mujoco.MjData(self._model)
        self._id = self._model.camera(engine.name_of(body)).id
        drawn = self._model.geom_group[self._model.geom_group != HIDDEN]
        self._backdrop = np.flatnonzero(drawn == BACKDROP).tolist()
        self._focal = self._camera.focal * self._camera.width
        (width, height), self._sources = _lens(self._camera)
        self._model.cam_fovy[self._id] = math.degrees(2 * math.atan(height / 2 / self._focal))
        self._model.vis.global_.offwidth, self._model.vis.global_.offheight = width, height
        self._renderer = mujoco.Renderer(self._model, height, width, max_geom=len(drawn) + 1)
        # The profile's light is the one that its white balance makes white.
        levels = 255 * np.linspace(0, 1, 256)[:, None] ** (1 / GAMMA) / profile.colours.white_balance[::-1]
        self._encoding = np.rint(levels.clip(0, 255)).astype(np.uint8)[None]
        # A frame takes a window of this at random, since fresh noise would cost as much as the drawing.
        size = 3 * self._camera.width * self._camera.height
        self._noise = np.rint(self._camera.noise * random.standard_normal(2 * size)).astype(np.int16)
        self._random = np.random.default_rng(random.integers(2**32))

    def close(self) -> None:
        self._renderer.close()

    def arriving_frame(self) -> NDArray[np.uint8]:
        """BGR. The middle of its exposure was a latency ago."""
        light = self._expose(self._engine.world.time - self._camera.latency, self._camera.exposure or 0.0)
        if self._sources is not None:
            light = cv2.remap(light, self._sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        light = cv2.GaussianBlur(cv2.cvtColor(light, cv2.COLOR_RGB2BGR), (3, 3), SOFTNESS)
        frame = cv2.LUT(light, self._encoding)
        start = self._random.integers(frame.size)
        noise = self._noise[start : start + frame.size].reshape(frame.shape)
        return np.asarray(cv2.add(frame, noise, dtype=cv2.CV_8U), np.uint8)

    def _expose(self, middle: float, exposure: float) -> MatLike:
        if not exposure:
            return self._draw(middle)
        before, after = self._bearings(middle - exposure / 2), self._bearings(middle + exposure / 2)
        smears = self._focal * ((after - before + math.pi) % math.tau - math.pi)
        pan, slide = abs(smears[0]), np.abs(smears - smears[0])[np.abs(before) < math.pi / 2].max(initial=0)
        count = min(MAX_PICTURES, 1 + int(max(pan / MAX_PAN, slide / MAX_SLIDE)))
        times = middle + exposure * ((np.arange(count) + 0.5) / count - 0.5)
        light: MatLike = np.array([self._draw(time) for time in times], np.float32).sum(axis=0)
        half = max(pan / count, 1.0) / 2
        offsets = np.arange(-math.ceil(half - 0.5), math.ceil(half - 0.5) + 1)
        weights = np.clip(half + 0.5 - np.abs(offsets), 0, 1)
        smeared = cv2.filter2D(light, -1, weights[None] / weights.sum() / count)
        return cv2.convertScaleAbs(smeared)

    def _bearings(self, time: float) -> NDArray[np.float64]:
        """From the camera's axis: those of a far landmark, and then of all that moves but its own robot."""
        self._pose(time)
        data, model = self._data, self._model
        own = model.body_rootid[model.cam_bodyid[self._id]]
        movers = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value]
        lines = np.vstack([[1.0, 0.0, 0.0], data.xpos[movers[movers != own]] - data.cam_xpos[self._id]])
        right, _, back = (lines @ data.cam_xmat[self._id].reshape(3, 3)).T
        return np.asarray(np.arctan2(right, -back))

    def _draw(self, time: float) -> NDArray[np.uint8]:
        self._pose(time)
        self._renderer.update_scene(self._data, self._id)
        for geom in self._backdrop:
            self._renderer.scene.geoms[geom].category = mujoco.mjtCatBit.mjCAT_DECOR.value
        return np.asarray(self._renderer.render(), np.uint8)

    def _pose(self, time: float) -> None:
        self._data.qpos[:] = self._engine.positions_at(time)
        for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight:
            stage(self._model, self._data)


def _lens(camera: Camera) -> tuple[tuple[int, int], NDArray[np.float32] | None]:
    """The size of the pinhole's picture, and where in it each pixel of a frame looks, if elsewhere."""
    size, focal = np.array([camera.width, camera.height]), camera.focal * camera.width
    if (camera.centre_x, camera.centre_y, camera.aspect) == (0.5, 0.5, 1) and not (
        any(camera.distortion) or camera.upside_down
    ):
        return (camera.width, camera.height), None
    x, y = size * (camera.centre_x, camera.centre_y) - 0.5
    matrix = np.array([[focal, 0, x], [0, focal * camera.aspect, y], [0, 0, 1]])
    offsets, _ = cv2.initInverseRectificationMap(
        matrix,
        np.array(camera.distortion),
        np.eye(3),
        np.diag([focal, focal, 1]),
        size.tolist(),
        cv2.CV_32FC2,
    )
    # A distortion polynomial can run away in the corners.
    offsets = np.clip(-offsets if camera.upside_down else offsets, -1.5 * size, 1.5 * size)
    width, height = (2 * math.ceil(far + 0.5) for far in np.abs(offsets).max(axis=(0, 1)))
    return (width, height), (offsets + np.array([width - 1, height - 1]) / 2).astype(np.float32)
