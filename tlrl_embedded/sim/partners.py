"""Simulated partners that move like people: at will, with no wheels to slip."""

import math
from bisect import bisect_right
from pathlib import Path

import numpy as np

from tlrl_embedded.model.geometry import DEGREE, clamp, length, wrap
from tlrl_embedded.model.world_profile import PartnerKind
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


class Partner:
    """It stands still. Others override `gait`, and may mind a robot whose gap is below `personal_space`."""

    def __init__(self, world: World, random: np.random.Generator, personal_space: float) -> None:
        self.world = world
        self.course = world.partner.pose.heading
        self._pace = world.profile.partner.pace * world.profile.wheels.cruise_speed

    def gait(self) -> tuple[float, float]:
        """Its speed as a multiple of its pace, and its direction from its course."""
        return 0.0, 0.0

    def walk(self, seconds: float) -> None:
        haste, swerve = self.gait()
        if not haste:
            return
        pose = self.world.partner.pose
        self._avoid_walls(seconds)
        direction, stride = self.course + swerve, haste * self._pace * seconds
        pose.x += stride * math.cos(direction)
        pose.y += stride * math.sin(direction)
        pose.heading += clamp(wrap(direction - pose.heading), TURN_RATE * min(haste, 1.0) * seconds)

    def _avoid_walls(self, seconds: float) -> None:
        pose, half = self.world.partner.pose, self.world.half_size
        ahead = 2 * WALL_NOTICE * half
        if max(abs(pose.x + ahead * math.cos(self.course)), abs(pose.y + ahead * math.sin(self.course))) > (
            half * (1 - WALL_NOTICE)
        ):
            self.course += clamp(wrap(math.atan2(-pose.y, -pose.x) - self.course), WALL_TURN_RATE * seconds)


class Weaving(Partner):
    def __init__(self, world: World, random: np.random.Generator, personal_space: float) -> None:
        super().__init__(world, random, personal_space)
        self._period = random.uniform(*WEAVE_SECONDS)
        self._phase = random.random()

    def gait(self) -> tuple[float, float]:
        return 1.0, WEAVE * math.sin(math.tau * (self.world.time / self._period + self._phase))


class Skittish(Partner):
    """It ambles, and bolts straight away from a robot that startles it."""

    def __init__(self, world: World, random: np.random.Generator, personal_space: float) -> None:
        super().__init__(world, random, personal_space)
        self._personal_space = personal_space
        self._bolts_until = 0.0

    def startled(self, away: float) -> bool:
        """`away` is the direction from the robot to it."""
        raise NotImplementedError

    def gait(self) -> tuple[float, float]:
        world = self.world
        if gap(world) < self._personal_space and self.startled(away := line_of_sight(world)):
            self._bolts_until, self.course = world.time + BOLT_SECONDS, away
        return BOLT if world.time < self._bolts_until else AMBLE, 0.0


class Shy(Skittish):
    def startled(self, away: float) -> bool:
        return closing_speed(self.world) > RUSH * self.world.profile.wheels.cruise_speed


class Wary(Skittish):
    def startled(self, away: float) -> bool:
        return abs(wrap(self.world.partner.pose.heading - away)) < BEHIND


class Recorded(Partner):
    """One walk from the file, turned to the partner's course, and begun again whenever it ends."""

    def __init__(self, world: World, random: np.random.Generator, personal_space: float) -> None:
        super().__init__(world, random, personal_space)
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


PARTNERS: dict[PartnerKind, type[Partner]] = {
    "still": Partner,
    "weaving": Weaving,
    "shy": Shy,
    "wary": Wary,
    "recorded": Recorded,
}


def gap(world: World) -> float:
    robot, partner = world.robot.pose, world.partner.pose
    return length(partner.x - robot.x, partner.y - robot.y) - 2 * world.radius


def line_of_sight(world: World) -> float:
    robot, partner = world.robot.pose, world.partner.pose
    return math.atan2(partner.y - robot.y, partner.x - robot.x)


def closing_speed(world: World) -> float:
    """How fast the robot itself moves toward the partner."""
    robot = world.robot
    return (robot.left.speed + robot.right.speed) / 2 * math.cos(line_of_sight(world) - robot.pose.heading)
