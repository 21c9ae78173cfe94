"""Two robots in a walled arena. The origin is its centre, and the cage is at the +y wall."""

import math
from collections.abc import MutableSequence, Sequence
from typing import Protocol

from tlrl_embedded.model.geometry import clamp, length
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.breakage import Breakage


class Engine(Protocol):
    """Another physics engine, which takes the place of ours."""

    def step(self, seconds: float) -> None:
        """Move the bodies by their motors, and keep them apart."""


class World:
    def __init__(self, profile: Profile, noise: Noise, robot: Pose, partner: Pose) -> None:
        self.profile = profile
        self.noise = noise
        self.time = 0.0
        self.radius = profile.body.radius
        self.half_size = profile.arena.size / 2
        self.robot = Body(profile, noise, robot)
        self.partner = Body(profile, noise, partner)
        self.engine: Engine | None = None
        self._breakage: Breakage | None = None
        self._record()

    def inflict(self, breakage: Breakage) -> None:
        """From now on the robot suffers it."""
        self._breakage = breakage
        breakage.advance(self.robot, 0.0)

    def step(self, seconds: float) -> None:
        if self.engine is None:
            self._move(seconds)
        else:
            self.engine.step(seconds)
        self.time += seconds
        if self._breakage is not None:
            self._breakage.advance(self.robot, seconds)
        self._record()

    def _move(self, seconds: float) -> None:
        robot, partner = self.robot.pose, self.partner.pose
        robot_x, robot_y, partner_x, partner_y = robot.x, robot.y, partner.x, partner.y
        self.robot.move(seconds)
        self.partner.move(seconds)
        self._keep_inside(robot)
        self._keep_inside(partner)
        # Each gives way by half; then whichever a wall holds gives the rest back to the other.
        if self._give_way(partner, robot, 0.5):
            self._give_way(robot, partner, 1.0)
            self._give_way(partner, robot, 1.0)
            if length(robot.x - partner.x, robot.y - partner.y) < 2 * self.radius - 1e-10:
                # Walls hold both, so they are jammed.
                robot.x, robot.y, partner.x, partner.y = robot_x, robot_y, partner_x, partner_y

    def other(self, body: Body) -> Body:
        return self.partner if body is self.robot else self.robot

    def fan(
        self,
        body: Body,
        ahead: Sequence[float],
        aside: Sequence[float],
        reach: float,
        out: MutableSequence[float],
        x: float = 0.0,
        y: float = 0.0,
    ) -> None:
        """The free length of each ray from the point (x, y), at most `reach`. All is in the body's frame."""
        pose, other = body.pose, self.other(body).pose
        cos, sin = math.cos(pose.heading), math.sin(pose.heading)
        x, y = pose.x + x * cos - y * sin, pose.y + x * sin + y * cos
        dx, dy = other.x - x, other.y - y
        for ray in range(len(out)):
            ux, uy = ahead[ray] * cos - aside[ray] * sin, ahead[ray] * sin + aside[ray] * cos
            free = min(reach, self._to_wall(x, ux), self._to_wall(y, uy))
            along, across = dx * ux + dy * uy, dx * uy - dy * ux
            if along > 0 and abs(across) < self.radius:
                free = min(free, along - math.sqrt(self.radius * self.radius - across * across))
            out[ray] = free

    def _to_wall(self, position: float, direction: float) -> float:
        return (self.half_size - (position if direction > 0 else -position)) / max(abs(direction), 1e-9)

    def _give_way(self, pose: Pose, other: Pose, share: float) -> bool:
        dx, dy = pose.x - other.x, pose.y - other.y
        apart = length(dx, dy)
        if apart >= 2 * self.radius or apart == 0:
            return False
        shove = share * (2 * self.radius - apart) / apart
        pose.x += shove * dx
        pose.y += shove * dy
        self._keep_inside(pose)
        return True

    def _keep_inside(self, pose: Pose) -> None:
        pose.x = clamp(pose.x, self.half_size - self.radius)
        pose.y = clamp(pose.y, self.half_size - self.radius)

    def _record(self) -> None:
        self.robot.trail.record(self.time, self.robot.pose)
        self.partner.trail.record(self.time, self.partner.pose)
