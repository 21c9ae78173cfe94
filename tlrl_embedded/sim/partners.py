"""Simulated partners that move like people: at will, with no wheels to slip."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from tlrl_embedded.model.geometry import DEGREE, clamp, length, wrap
from tlrl_embedded.model.layout import PartnerKind
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.floor import Point, floor_of
from tlrl_embedded.sim.walks import read_walks
from tlrl_embedded.sim.world import World

TURN_RATE = 3.0
"""Radians a second at which a partner's body follows its steps."""
WALL_TURN_RATE, WALL_NOTICE = 0.8, 0.15
"""Its course bends at this rate when it heads for a wall nearer than this share of the room."""
WEAVE, WEAVE_SECONDS = 70 * DEGREE, (4.0, 8.0)
AMBLE, BOLT, BOLT_SECONDS = 1 / 3, 2.0, 1.5
"""How a shy or wary partner walks when at ease and when startled, as multiples of its pace."""
RUSH = 0.65
"""The share of the cruise speed that startles a shy partner."""
BEHIND = 60 * DEGREE
"""To either side of a wary partner's back."""
WHISKER, BERTH, ELBOW_ROOM = 3, 4, 1
"""In radii: how far ahead it minds furniture, how far a route keeps from it, and the gap left to others."""


class Partner:
    """It stands still. Others override `gait`, and may mind a robot whose gap is below `personal_space`."""

    def __init__(
        self, world: World, random: np.random.Generator, personal_space: float, number: int = 0
    ) -> None:
        """`number` says which of the world's partners it is."""
        self.world, self.body = world, world.partners[number]
        self.course, self._bending = self.body.pose.heading, 0.0
        pace = world.room.layout.partner[number].pace
        self._pace = (
            world.profile.partner.pace if pace is None else pace
        ) * world.profile.wheels.cruise_speed

    def gait(self) -> tuple[float, float]:
        """Its speed as a multiple of its pace, and its direction from its course."""
        return 0.0, 0.0

    def walk(self, seconds: float) -> None:
        haste, swerve = self.gait()
        if not haste:
            return
        width, depth = self.world.room.layout.size or (0, 1)
        if self.world.room.bare and width == depth:
            self._bend_to_centre(seconds)
        else:
            self._bend_to_space(seconds)
        self._stride(self.course + swerve, haste * self._pace * seconds, min(haste, 1.0), seconds)

    def _stride(self, direction: float, metres: float, haste: float, seconds: float) -> None:
        pose = self.body.pose
        x, y = pose.x + metres * math.cos(direction), pose.y + metres * math.sin(direction)
        self.world.room.slide(pose, x, y, self.body.radius)
        pose.heading += clamp(wrap(direction - pose.heading), TURN_RATE * haste * seconds)

    def _bend_to_space(self, seconds: float) -> None:
        """Among furniture it keeps turning one way until there is space ahead."""
        pose, reach = self.body.pose, WHISKER * self.body.radius + self._pace / WALL_TURN_RATE
        right, ahead, left = (
            self.world.room.cast(pose.x, pose.y, math.cos(way), math.sin(way), reach)
            for way in (self.course - 0.5, self.course, self.course + 0.5)
        )
        if min(right, ahead, left) < reach:
            self._bending = self._bending or math.copysign(2 * WALL_TURN_RATE, left - right)
            self.course += self._bending * seconds
        else:
            self._bending = 0.0

    def _bend_to_centre(self, seconds: float) -> None:
        pose, half = self.body.pose, self.world.half_size
        ahead = 2 * WALL_NOTICE * half
        if max(abs(pose.x + ahead * math.cos(self.course)), abs(pose.y + ahead * math.sin(self.course))) > (
            half * (1 - WALL_NOTICE)
        ):
            self.course += clamp(wrap(math.atan2(-pose.y, -pose.x) - self.course), WALL_TURN_RATE * seconds)


class Weaving(Partner):
    def __init__(
        self, world: World, random: np.random.Generator, personal_space: float, number: int = 0
    ) -> None:
        super().__init__(world, random, personal_space, number)
        self._period = random.uniform(*WEAVE_SECONDS)
        self._phase = random.random()

    def gait(self) -> tuple[float, float]:
        return 1.0, WEAVE * math.sin(math.tau * (self.world.time / self._period + self._phase))


class Skittish(Partner):
    """It ambles, and bolts straight away from a robot that startles it."""

    def __init__(
        self, world: World, random: np.random.Generator, personal_space: float, number: int = 0
    ) -> None:
        super().__init__(world, random, personal_space, number)
        self._personal_space = personal_space
        self._bolts_until = 0.0

    def startled(self, away: float) -> bool:
        """`away` is the direction from the robot to it."""
        raise NotImplementedError

    def gait(self) -> tuple[float, float]:
        world = self.world
        if world.gap(world.robot, self.body) < self._personal_space and self.startled(
            away := line_of_sight(world, self.body)
        ):
            self._bolts_until, self.course = world.time + BOLT_SECONDS, away
        return BOLT if world.time < self._bolts_until else AMBLE, 0.0


class Shy(Skittish):
    def startled(self, away: float) -> bool:
        return closing_speed(self.world, self.body) > RUSH * self.world.profile.wheels.cruise_speed


class Wary(Skittish):
    def startled(self, away: float) -> bool:
        return abs(wrap(self.body.pose.heading - away)) < BEHIND


class Recorded(Partner):
    """One walk from the file, turned to the partner's course, and begun again whenever it ends."""

    def __init__(
        self, world: World, random: np.random.Generator, personal_space: float, number: int = 0
    ) -> None:
        super().__init__(world, random, personal_space, number)
        assert world.profile.partner.walks is not None
        walks = read_walks(Path(world.profile.partner.walks))
        walk = walks[int(random.integers(len(walks)))]
        seconds, dx, dy = np.diff(walk, axis=0).T
        self._ends = walk[1:, 0]
        self._speeds = np.hypot(dx, dy) / seconds
        self._swerves = np.arctan2(dy, dx) - math.atan2(walk[-1, 2], walk[-1, 1])
        self._start = random.uniform(0, walk[-1, 0])

    def gait(self) -> tuple[float, float]:
        step = bisect_right(self._ends, (self._start + self.world.time) % self._ends[-1])
        return float(self._speeds[step]), float(self._swerves[step])


class Walking(Partner):
    """It walks round corners from each place of its route to the next, and steps round whoever is in the way.

    After the last place it goes back to the first. With no places it picks its own.
    """

    def __init__(
        self,
        world: World,
        random: np.random.Generator,
        personal_space: float,
        number: int = 0,
        route: Sequence[Point] = (),
    ) -> None:
        """A `route` that is given here is one of straight legs, at whose end it stands."""
        super().__init__(world, random, personal_space, number)
        self._random, self._floor = random, floor_of(world.room, world.radius)
        self._places = world.room.layout.partner[number].route
        self._ends = bool(route) or len(self._places) == 1
        for place in self._places:
            if not self._floor.holds(*place, world.radius):
                raise ValueError(f"partner.{number}.route has no room at {list(place)}")
        self.route = list(route) or self._plan()
        self._ahead = deque(self.route)
        self._held_up = 0.0

    def walk(self, seconds: float) -> None:
        pose, stride = self.body.pose, self._pace * seconds
        if not (self._ahead or self._ends):
            self.route = self._plan()
            self._ahead = deque(self.route)
        while self._ahead and math.dist(self._ahead[0], (pose.x, pose.y)) <= stride:
            self._ahead.popleft()
        if not (self._ahead and stride):
            return
        goal, before = self._ahead[0], (pose.x, pose.y)
        self.course = math.atan2(goal[1] - pose.y, goal[0] - pose.x)
        for swerve in 0.0, -0.8, 0.8, -1.6, 1.6:
            if self._is_clear(self.course + swerve, stride):
                self._stride(self.course + swerve, stride, 1.0, seconds)
                break
        gained = math.dist(goal, before) - math.dist(goal, (pose.x, pose.y))
        self._held_up = max(0.0, self._held_up + stride / 2 - gained)
        if self._held_up > 2 * self.body.radius:
            # Someone stands on the spot, or it has stepped behind a corner.
            self._held_up = 0.0
            if len(self._ahead) > 1 or not self._ends:
                self._ahead.popleft()
            if self._ahead:
                legs = self._floor.route((pose.x, pose.y), self._ahead.popleft(), BERTH * self.body.radius)
                self._ahead.extendleft(reversed(legs))

    def _plan(self) -> list[Point]:
        here, clearance = (self.body.pose.x, self.body.pose.y), BERTH * self.body.radius
        if not self._places:
            return self._floor.tour(self._random, here, 100 * self.body.radius, clearance)
        legs = [self._floor.route(*ends, clearance)[1:] for ends in pairwise([here, *self._places])]
        return [here, *(point for leg in legs for point in leg)]

    def _is_clear(self, direction: float, stride: float) -> bool:
        pose = self.body.pose
        x, y = pose.x + stride * math.cos(direction), pose.y + stride * math.sin(direction)
        for other in self.world.bodies:
            gap = length(other.pose.x - x, other.pose.y - y) - self.body.radius - other.radius
            if other is not self.body and gap < min(
                ELBOW_ROOM * self.body.radius, self.world.gap(self.body, other)
            ):
                return False
        return True


PARTNERS: dict[PartnerKind, type[Partner]] = {
    "still": Partner,
    "weaving": Weaving,
    "shy": Shy,
    "wary": Wary,
    "recorded": Recorded,
    "route": Walking,
}


def new_partner(world: World, random: np.random.Generator, personal_space: float, number: int = 0) -> Partner:
    """Of the kind that the world gives it, or else the profile."""
    kind = world.room.layout.partner[number].kind or world.profile.partner.kind
    return PARTNERS[kind](world, random, personal_space, number)


def gap(world: World) -> float:
    return world.gap(world.robot, world.partner)


def line_of_sight(world: World, body: Body | None = None) -> float:
    robot, partner = world.robot.pose, (body or world.partner).pose
    return math.atan2(partner.y - robot.y, partner.x - robot.x)


def closing_speed(world: World, body: Body | None = None) -> float:
    """How fast the robot itself moves toward that body, or else the first partner."""
    robot = world.robot
    return (
        (robot.left.speed + robot.right.speed) / 2 * math.cos(line_of_sight(world, body) - robot.pose.heading)
    )
