"""The following scene: a furnished room, a route with corners, and the ground truth."""

import math
from itertools import pairwise

import numpy as np

from tlrl_embedded.model.geometry import DEGREE, wrap
from tlrl_embedded.model.layout import Box, Disc, Layout, Partner, Wall
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.floor import Point
from tlrl_embedded.sim.partners import BERTH, Walking, gap, new_partner
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.world import TOUCHING
from tlrl_embedded.tasks.profile_file import FullProfile

SECONDS, NEAR, NEAR_SHARE = 60.0, 2.0, 0.9
"""Success is a gap of at most NEAR times the set one, for this share of the time."""
CORNERS, CORNER_ANGLE = 2, 45 * DEGREE
"""A route turns so often, by at least so much, close to a wall or furniture."""
TRIES = 300


class FollowingScene(Scene):
    """With no world given, each episode has a room of its own."""

    needs = ("partner",)

    def __init__(self, profile: FullProfile, random: np.random.Generator) -> None:
        self._set_gap, self._radius = profile.following.distance, profile.body.radius
        self._route: list[Point] = []
        super().__init__(profile, random)
        self._tick = 1 / profile.camera.rate
        self.begin_episode()

    def furnish(self) -> Layout:
        return self.profile.world or random_room(self.random, self._radius)

    def begin_episode(self) -> None:
        world, pose = self.world, self.world.partner.pose
        if self.room.layout.partner[0].kind:
            self._partner = new_partner(world, self.random, self._set_gap)
        else:
            route = self._route or self._tour((pose.x, pose.y))
            self._partner, self._route = Walking(world, self.random, self._set_gap, route=route), []
        self.gaps: list[float] = []
        self.touched = False

    def place(self) -> tuple[Pose, Pose]:
        """Unless the world places the robot, it is at the set gap from the partner, facing any way."""
        layout, cornerless = self.room.layout, False
        for _ in range(TRIES):
            robot, partner = self.place_pair(layout.robot, layout.partner[0])
            if not (layout.robot.at or self._bring_near(robot, partner)):
                continue
            if layout.partner[0].kind:
                return robot, partner
            self._route, cornerless = self._tour((partner.x, partner.y)), True
            if self._corners(self._route) >= CORNERS:
                return robot, partner
        if cornerless:
            raise ValueError(
                f"the world has no walk of {self._metres:.1f} m round {CORNERS} corners; "
                "give its [[partner]] a route, or raise partner.pace"
            )
        raise ValueError(
            f"following starts with a clear gap of {self._set_gap:g} m to the partner, and the world has "
            "no room for that; give [robot] a place, or lower following.distance"
        )

    def steer(self) -> None:
        self.gaps.append(gap(self.world))
        self.touched |= self.world.clearance(self.world.robot, self._radius) < TOUCHING
        self._partner.walk(self._tick)

    def succeeded(self) -> bool:
        near = sum(each <= NEAR * self._set_gap for each in self.gaps)
        return near >= NEAR_SHARE * len(self.gaps) and not self.touched

    @property
    def _metres(self) -> float:
        """How far the partner walks in an episode."""
        pace = self.room.layout.partner[0].pace
        return SECONDS * self.profile.wheels.cruise_speed * (pace or self.profile.partner.pace)

    def _bring_near(self, robot: Pose, partner: Pose) -> bool:
        """Whether it could drive from there straight to the partner."""
        side, apart = self.random.uniform(0, math.tau), self._set_gap + 2 * self._radius
        robot.x, robot.y = partner.x + apart * math.cos(side), partner.y + apart * math.sin(side)
        between = np.linspace((partner.x, partner.y), (robot.x, robot.y), math.ceil(apart / self._radius))
        return all(self.floor.holds(x, y, 1.5 * self._radius) for x, y in between.tolist())

    def _tour(self, start: Point) -> list[Point]:
        return self.floor.tour(self.random, start, max(self._metres, self._radius), BERTH * self._radius)

    def _corners(self, route: list[Point]) -> int:
        """Those that the partner reaches in time. A corner's arc may be made of several short legs."""
        corners, walked, turned, close = 0, 0.0, 0.0, 2 * BERTH * self._radius
        for (before, here), (_, after) in pairwise(pairwise(route)):
            leg = math.dist(before, here)
            if (walked := walked + leg) > self._metres:
                break
            turned = (turned if leg < close else 0.0) + wrap(_course(here, after) - _course(before, here))
            if abs(turned) >= CORNER_ANGLE and self.room.clearance(*here, close) < close:
                corners, turned = corners + 1, 0.0
        return corners


def _course(start: Point, end: Point) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def random_room(random: np.random.Generator, radius: float) -> Layout:
    """Two partitions from opposite walls, boxes and a pillar, to the scale of a robot of that radius."""
    width, depth = (radius * random.uniform((60, 40), (80, 60))).tolist()
    walls = []
    for side in -1, 1:
        x, reach = side * width * random.uniform(0.12, 0.25), random.uniform(0.35, 0.65)
        points = (x, side * depth / 2), (x, side * depth * (0.5 - reach))
        walls.append(Wall(points=points, thickness=0.4 * radius))
    pillar, *places = (random.uniform(-0.45, 0.45, (4, 2)) * (width, depth)).tolist()
    boxes = [
        Box(at=at, size=(radius * random.uniform(3, 9, 2)).tolist(), heading_deg=random.uniform(0, 90))
        for at in places
    ]
    return Layout(
        size=(width, depth),
        wall_height=6 * radius,
        wall=tuple(walls),
        box=tuple(boxes),
        disc=(Disc(at=pillar, radius=2 * radius),),
        partner=(Partner(),),
    )
