# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""A room and the bodies in it: the robot, its partners, and things that can be pushed."""

import math
from array import array
from collections.abc import MutableSequence, Sequence
from typing import Protocol

from tlrl_embedded.model.geometry import length
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.breakage import Breakage
from tlrl_embedded.sim.room import Room, room_of

TOUCHING = 0.001
"""A smaller gap, in metres, is a contact."""


class Engine(Protocol):
    """Another physics engine, which takes the place of ours."""

    def step(self, seconds: float) -> None:
        """Move the bodies by their motors, and keep them apart."""

    def cast(self, body: Body, x: float, y: float, ux: float, uy: float, reach: float) -> float:
        """As `World.cast_from`."""


class World:
    def __init__(
        self, profile: Profile, noise: Noise, robot: Pose, *others: Pose, room: Room | None = None
    ) -> None:
        """`others` are the poses of the room's partners, and then of its pushable things."""
        self.profile = profile
        self.noise = noise
        self.room = room or room_of(profile.layout)
        layout, collar = self.room.layout, profile.collar
        self.time = 0.0
        self.radius = profile.body.radius
        self.half_size = layout.side / 2
        self.robot = Body(profile, noise, robot, self.radius, collar.bottom)
        self.partners = [
            Body(profile, noise, pose, self.radius, collar.bottom + collar.height)
            for pose in others[: len(layout.partner)]
        ]
        self.pushables = {
            thing.name: Body(profile, noise, pose, thing.radius, thing.height)
            for thing, pose in zip(layout.pushable, others[len(layout.partner) :], strict=True)
        }
        self.bodies = [self.robot, *self.partners, *self.pushables.values()]
        self.engine: Engine | None = None
        self._driven = 1 + len(self.partners)
        self._lens = profile.camera.elevation
        self._before = array("d", bytes(16 * len(self.bodies)))
        self._breakage: Breakage | None = None
        self._record()

    @property
    def partner(self) -> Body:
        """The first, who wears the collar."""
        if not self.partners:
            raise ValueError("the task needs a partner, and the world has none; add a [[partner]] to it")
        return self.partners[0]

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

    def gap(self, one: Body, other: Body) -> float:
        """Between their rims."""
        return length(one.pose.x - other.pose.x, one.pose.y - other.pose.y) - (one.radius + other.radius)

    def clearance(self, body: Body, reach: float = 1.0) -> float:
        """From its rim to the nearest solid or other body, or `reach`."""
        least = self.room.clearance(body.pose.x, body.pose.y, body.radius + reach) - body.radius
        for other in self.bodies:
            if other is not body:
                least = min(least, self.gap(body, other))
        return least

    def cast(self, body: Body, ux: float, uy: float, reach: float) -> float:
        """From its centre along a unit vector to the first solid or other body, or `reach`."""
        return self.cast_from(body, body.pose.x, body.pose.y, ux, uy, reach)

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
        """As `cast`, for many rays from the point (x, y). All is in the body's own frame."""
        pose = body.pose
        cos, sin = math.cos(pose.heading), math.sin(pose.heading)
        x, y = pose.x + x * cos - y * sin, pose.y + x * sin + y * cos
        for ray in range(len(out)):
            ux, uy = ahead[ray] * cos - aside[ray] * sin, ahead[ray] * sin + aside[ray] * cos
            out[ray] = self.cast_from(body, x, y, ux, uy, reach)

    def cast_from(self, body: Body, x: float, y: float, ux: float, uy: float, reach: float) -> float:
        """As `cast`, from any point of the body."""
        if self.engine is not None:
            return self.engine.cast(body, x, y, ux, uy, reach)
        for other in self.bodies:
            if other is not body:
                reach = _to_disc(other.pose.x - x, other.pose.y - y, other.radius, ux, uy, reach)
        return self.room.cast(x, y, ux, uy, reach)

    def hides(self, viewer: Body, lens: Pose, target: Body | None, x: float, y: float, height: float) -> bool:
        """Whether anything but those two bodies stands between the viewer's lens and a point."""
        apart = length(x - lens.x, y - lens.y)
        if apart == 0:
            return False
        ux, uy, rise = (x - lens.x) / apart, (y - lens.y) / apart, (height - self._lens) / apart
        for other in self.bodies:
            if other is not viewer and other is not target:
                near = _to_disc(other.pose.x - lens.x, other.pose.y - lens.y, other.radius, ux, uy, apart)
                far = min(near + 2 * other.radius, apart)
                if near < apart and other.height > self._lens + min(rise * near, rise * far):
                    return True
        room, near = self.room, 0.0
        while not room.bare:
            near = room.crossing(lens.x, lens.y, ux, uy, near, apart)
            if room.struck < 0:
                break
            if room.height_of(room.struck) > self._lens + rise * near:
                return True
        return False

    def _move(self, seconds: float) -> None:
        for at in range(len(self.bodies)):
            body = self.bodies[at]
            pose = body.pose
            from_x, from_y = pose.x, pose.y
            if at < self._driven:
                body.move(seconds)
            x, y = pose.x, pose.y
            pose.x, pose.y = from_x, from_y
            self.room.slide(pose, x, y, body.radius)
        # A shove passes down a row of bodies, one in each round.
        for _ in range(len(self.bodies) - 1):
            if not self._part_all():
                break
        else:
            self._undo_jams()

    def _part_all(self) -> bool:
        """Whether any two bodies overlapped."""
        met = False
        for later in range(1, len(self.bodies)):
            for earlier in range(later):
                one, other = self.bodies[earlier], self.bodies[later]
                if earlier >= self._driven and self._moved(later) > self._moved(earlier):
                    one, other = other, one
                # Two that drive give way by half each, and a thing gives way to whatever pushes it.
                # Whichever a wall holds gives the rest back to the other.
                if self._give_way(other, one, 0.5 if later < self._driven else 1.0):
                    self._give_way(one, other, 1.0)
                    self._give_way(other, one, 1.0)
                    met = True
        return met

    def _give_way(self, body: Body, other: Body, share: float) -> bool:
        pose, touching = body.pose, body.radius + other.radius
        dx, dy = pose.x - other.pose.x, pose.y - other.pose.y
        apart = length(dx, dy)
        if apart >= touching or apart == 0:
            return False
        shove = share * (touching - apart) / apart
        self.room.slide(pose, pose.x + shove * dx, pose.y + shove * dy, body.radius)
        return True

    def _undo_jams(self) -> None:
        """Bodies that still overlap are held by walls, and stay where they were."""
        for _ in range(len(self.bodies) - 1):
            jammed = False
            for later in range(1, len(self.bodies)):
                for earlier in range(later):
                    if self.gap(self.bodies[earlier], self.bodies[later]) < -1e-10:
                        self._put_back(earlier)
                        self._put_back(later)
                        jammed = True
            if not jammed:
                return

    def _moved(self, at: int) -> float:
        body = self.bodies[at]
        return length(body.pose.x - self._before[2 * at], body.pose.y - self._before[2 * at + 1])

    def _put_back(self, at: int) -> None:
        body = self.bodies[at]
        body.pose.x, body.pose.y = self._before[2 * at], self._before[2 * at + 1]

    def _record(self) -> None:
        for at in range(len(self.bodies)):
            body = self.bodies[at]
            body.trail.record(self.time, body.pose)
            self._before[2 * at], self._before[2 * at + 1] = body.pose.x, body.pose.y


def _to_disc(dx: float, dy: float, radius: float, ux: float, uy: float, reach: float) -> float:
    """Along a unit vector to a disc whose centre is at (dx, dy), or `reach`."""
    along, across = dx * ux + dy * uy, dx * uy - dy * ux
    if along > 0 and abs(across) < radius:
        return min(reach, along - math.sqrt(radius * radius - across * across))
    return reach
