"""One episode's world: where the robots start, what the partner does, and what counts as success."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from tlrl_embedded.model.geometry import DEGREE, length
from tlrl_embedded.model.layout import Layout, Start
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.floor import TRIES, Floor, floor_of
from tlrl_embedded.sim.partners import new_partner
from tlrl_embedded.sim.room import room_of
from tlrl_embedded.sim.world import World

PERSONAL_SPACE = 8
"""The gap, in radii, within which a shy or wary partner minds the robot, unless a task says otherwise."""


class Scene:
    """Each body starts and moves as its world says. Subclass it to change that.

    In the arena, a motionless partner is near the centre, and the robot is anywhere.

    A scene is also its world's Clock: waiting on it moves the world.
    """

    # If the partner is a robot, what its own computer runs. `platforms.emulated.PartnerProgram` is its shape.
    partner_program = cast(Any, None)

    needs = cast("tuple[str, ...]", ())
    """The tables that its world must have, such as "partner" and "cage"."""

    def __init__(self, profile: Profile, random: np.random.Generator) -> None:
        self.profile = profile
        self.random = random
        self.room = room_of(self.furnish())
        layout, radius = self.room.layout, profile.body.radius
        for table in self.needs:
            if not getattr(layout, table):
                header = f"[{table}]" if getattr(layout, table) is None else f"[[{table}]]"
                raise ValueError(f"the task needs a {table}, and the world has none; add a {header} to it")
        robot, partner = self.place()
        placed = [(pose, radius) for pose in ((robot, partner) if layout.partner else (robot,)) if pose]
        for at in range(len(placed) - 1, len(layout.partner)):
            placed.append((self.start(f"partner.{at}", layout.partner[at], radius, placed), radius))
        for thing in layout.pushable:
            placed.append((self.start(repr(thing.name), thing, thing.radius, placed), thing.radius))
        self.world = World(profile, Noise(random), *[pose for pose, _ in placed], room=self.room)
        self._walkers = [
            new_partner(self.world, random, PERSONAL_SPACE * radius, at) if partner.kind else None
            for at, partner in enumerate(layout.partner)
        ]
        self._period = 1 / profile.camera.rate
        self._steer_at = 0.0
        self.steered = True
        """False while the partner has a board of its own."""

    @property
    def floor(self) -> Floor:
        return floor_of(self.room, self.profile.body.radius)

    def furnish(self) -> Layout:
        """The world of this episode."""
        return self.profile.layout

    def place(self) -> tuple[Pose, Pose | None]:
        """The robot's and the first partner's starting poses."""
        layout = self.room.layout
        if not layout.partner:
            return self.start("the robot", layout.robot, self.profile.body.radius), None
        return self.place_pair(layout.robot, layout.partner[0])

    def place_pair(self, robot_start: Start, partner_start: Start) -> tuple[Pose, Pose]:
        """Not too close together, unless both have their exact places."""
        radius = self.profile.body.radius
        fixed = robot_start.exact and partner_start.exact
        for _ in range(TRIES):
            robot = self.draw_start("the robot", robot_start, radius)
            partner = self.draw_start("the partner", partner_start, radius)
            apart = length(robot.x - partner.x, robot.y - partner.y)
            in_place = _is_within(robot, robot_start) and _is_within(partner, partner_start)
            if in_place and apart > (2 if fixed else 3) * radius:
                return robot, partner
        raise ValueError("the robot and its partner start too close together; move one of them")

    def start(self, who: str, start: Start, radius: float, placed: Sequence[tuple[Pose, float]] = ()) -> Pose:
        """A pose for a body of that radius, clear of the poses and radii already `placed`."""
        for _ in range(TRIES):
            pose = self.draw_start(who, start, radius)
            gaps = [length(pose.x - other.x, pose.y - other.y) - radius - size for other, size in placed]
            if _is_within(pose, start) and min(gaps, default=0.0) >= 0:
                return pose
        raise ValueError(f"{who} would start on top of another body; move one of them")

    def steer(self) -> None:
        """Move the first partner, by default as the world says. Called at the camera's rate."""
        self._walk(0)

    def begin_episode(self) -> None:
        """Under `--unattended` one scene serves every episode: forget here what `succeeded` has noted."""

    def succeeded(self) -> bool | None:
        """The ground truth at the episode's end, or None to take the task's word for it."""
        return None

    def anywhere(self, reach: float) -> Pose:
        """A pose within `reach` of the centre along both axes, facing any way."""
        x, y, half_turns = self.random.uniform(-1, 1, 3).tolist()
        return Pose(x * reach, y * reach, half_turns * math.acos(-1), 0.0)

    def now(self) -> float:
        return self.world.time

    def wait_until(self, deadline: float) -> None:
        rounding = 1e-9
        while self.world.time < deadline - rounding:
            if self.world.time >= self._steer_at - rounding:
                self._steer_at += self._period
                if self.steered:
                    self.steer()
                for at in range(1, len(self._walkers)):
                    self._walk(at)
            self.world.step(min(deadline, self._steer_at) - self.world.time)

    def _walk(self, at: int) -> None:
        if at < len(self._walkers) and (walker := self._walkers[at]) is not None:
            walker.walk(self._period)

    def draw_start(self, who: str, start: Start, radius: float) -> Pose:
        """A pose on the floor, in the square round the start."""
        room, layout = self.room, self.room.layout
        # A body with an exact place may not have been put there yet.
        later: list[tuple[Start, float]] = [(thing, thing.radius) for thing in layout.pushable]
        later += [(each, self.profile.body.radius) for each in layout.partner[1:]]
        kept = [(each.at, size) for each, size in later if each.at and each.exact and each is not start]
        for _ in range(TRIES):
            if start.at:
                pose = self.anywhere(start.within)
                pose.x, pose.y = pose.x + start.at[0], pose.y + start.at[1]
            elif room.bare:
                pose = self.anywhere(layout.side / 2 - radius)
            else:
                pose = self.floor.place(self.random, radius)
            if start.heading_deg is not None:
                pose.heading = start.heading_deg * DEGREE
            gaps = [length(pose.x - at[0], pose.y - at[1]) - radius - size for at, size in kept]
            if self.is_free(pose, radius) and min(gaps, default=0.0) >= 0:
                return pose
        where = f" at {list(start.at)}" if start.at else ""
        raise ValueError(f"the world has no room for {who}{where}: it needs {radius:g} m clear all round")

    def is_free(self, pose: Pose, radius: float) -> bool:
        """Whether a body of that radius would stand on the floor there, clear of every solid."""
        if self.room.bare:
            return self.room.clearance(pose.x, pose.y, radius) > radius - 1e-9
        return self.floor.holds(pose.x, pose.y, radius)


def _is_within(pose: Pose, start: Start) -> bool:
    return start.at is None or length(pose.x - start.at[0], pose.y - start.at[1]) <= start.within
