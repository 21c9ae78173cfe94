"""Moves a scene's world by MuJoCo's physics."""

import math
from collections import deque
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.trail import Pose
from tlrl_embedded.platforms.mujoco.robot import RigidRobot
from tlrl_embedded.platforms.mujoco.scenery import SOLID, about_z, add_light, add_posts, add_surroundings
from tlrl_embedded.platforms.mujoco.solids import add_pushable, add_solids
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.world import World

MAX_STEP = 0.0025
MEMORY = 1.0
"""Seconds of the past that are kept: more than any camera's latency and exposure."""


class MujocoEngine:
    """A World's `engine`. Its poses stay the ground truth, which the scene may both judge and change."""

    def __init__(self, world: World) -> None:
        self.world = world
        spec, profile, layout = _new_spec(), world.profile, world.room.layout
        add_surroundings(spec, layout)
        add_solids(spec, layout)
        if layout.cage:
            add_posts(spec, profile, layout.cage)
        self._robots = [
            RigidRobot(spec, profile, body, self.name_of(body), collar=number == 1)
            for number, body in enumerate([world.robot, *world.partners])
        ]
        for thing in layout.pushable:
            add_pushable(spec, thing, self.name_of(world.pushables[thing.name]))
        add_light(spec, profile, self._robots[0].hull)

        self.model = spec.compile()
        self._data = mujoco.MjData(self.model)
        for robot in self._robots:
            robot.bind(self.model, self._data)
        period = 1 / profile.camera.rate
        self._movers = [_Mover(self._data.joint(self.name_of(body)), body, period) for body in world.bodies]
        self._ids = {body: self.model.body(self.name_of(body)).id for body in world.bodies}
        self._ray_height = self._robots[0].sensor_height
        self._sensed_groups = np.array(np.arange(mujoco.mjNGROUP) == SOLID, np.uint8)
        mujoco.mj_kinematics(self.model, self._data)
        self._past: deque[tuple[float, NDArray[np.float64]]] = deque()

    def step(self, seconds: float) -> None:
        if not self._past:
            self._begin()
        for robot in self._robots:
            robot.drive(seconds)
        for mover in self._movers:
            mover.carry(seconds)
        steps = math.ceil(seconds / MAX_STEP - 1e-6) or 1
        self.model.opt.timestep = seconds / steps
        mujoco.mj_step(self.model, self._data, steps)
        if self._data.warning.number.any():  # MuJoCo would carry on from a state of its own making.
            raise ValueError(
                "MuJoCo's physics became unstable; are the robot's sizes and speeds a real one's?"
            )
        for robot in self._robots:
            robot.report()
        for mover in self._movers:
            mover.report()
        self._past.append((self.world.time + seconds, self._data.qpos.copy()))
        while self._past[0][0] < self.world.time - MEMORY:
            self._past.popleft()

    def cast(self, body: Body, x: float, y: float, ux: float, uy: float, reach: float) -> float:
        start, along = np.array([x, y, self._ray_height]), np.array([ux, uy, 0.0])
        hit = mujoco.mj_ray(
            self.model, self._data, start, along, self._sensed_groups, 1, self._ids[body], None
        )
        return reach if hit < 0 else min(float(hit), reach)

    def name_of(self, body: Body) -> str:
        return f"body {self.world.bodies.index(body)}"

    def positions_at(self, time: float) -> NDArray[np.float64]:
        """MuJoCo's `qpos`, interpolated. A time beyond either end of the past gives that end."""
        if not self._past:
            self._begin()
        later_time, later = self._past[-1]
        for earlier_time, earlier in reversed(self._past):
            if earlier_time <= time < later_time:
                return earlier + (later - earlier) * (time - earlier_time) / (later_time - earlier_time)
            if earlier_time <= time:
                break
            later_time, later = earlier_time, earlier
        return later

    def _begin(self) -> None:
        """Put off until it is needed, since the wiring turns a neck to where its board has it."""
        for robot in self._robots:
            robot.drive(0.0)
            robot.report()
        self._past.append((self.world.time, self._data.qpos.copy()))


class _Mover:
    """Keeps a free body and its pose alike. Where a scene moves the pose, the body is carried there."""

    _reported: tuple[float, float, float]
    _owed: NDArray[np.float64]
    _due_in: float

    def __init__(self, joint: Any, body: Body, period: float) -> None:
        self._position, self._velocity = joint.qpos, joint.qvel
        self._body, self._period = body, period
        self._put(body.pose)

    def carry(self, seconds: float) -> None:
        """A stride is spread over a frame, so that it blurs and pushes. A leap is made at once."""
        pose = self._body.pose
        moved = np.subtract((pose.x, pose.y, pose.heading), self._reported)
        if self._body.lifted:
            self._put(pose, height=0.005)
        elif math.hypot(moved[0], moved[1]) > self._body.radius or abs(moved[2]) > 1:
            self._put(pose)
        elif moved.any():
            self._owed, self._due_in = self._owed + moved, self._period
        if self._due_in > 0:
            stride = self._owed * min(1.0, seconds / self._due_in)
            self._position[:2] += stride[:2]
            mujoco.mju_mulQuat(self._position[3:], np.array(about_z(stride[2])), self._position[3:].copy())
            self._owed, self._due_in = self._owed - stride, self._due_in - seconds

    def report(self) -> None:
        if self._body.lifted:
            return
        x, y, _, w, i, j, k = self._position.tolist()
        dx, dy, turn = self._owed.tolist()
        pose = self._body.pose
        heading = math.atan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k)) + turn
        pose.x, pose.y = x + dx, y + dy
        pose.heading += math.remainder(heading - pose.heading, math.tau)
        self._reported = pose.x, pose.y, pose.heading

    def _put(self, pose: Pose, height: float = 0.0) -> None:
        self._position[:] = pose.x, pose.y, height, *about_z(pose.heading)
        self._velocity[:] = 0
        self._reported = pose.x, pose.y, pose.heading
        self._owed, self._due_in = np.zeros(3), 0.0


def _new_spec() -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.default.geom.solref = [0.01, 1]
    spec.default.geom.friction[0] = 0.0  # A contact has the greater of its two geoms' frictions.
    spec.stat.extent = 1.0  # The unit of the clipping distances.
    spec.visual.map.znear, spec.visual.map.zfar = 0.02, 200
    quality = spec.visual.quality
    quality.offsamples, quality.numslices, quality.numstacks, quality.numquads = 0, 20, 6, 1
    return spec
