"""Draws a world from above."""

import colorsys
import math
from collections import deque

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ImageColor

from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.solids import blocks_of
from tlrl_embedded.sim.world import World

SIDE = 300
PAPER, INK, SOLID, CAGE_INK, GAZE = "#f6f5f1", "#2b2f36", "#b9bcc2", "#cfe8cf", "#e2e9f5"
ROBOT_INK, PARTNER_INK, BYSTANDER_INK, MARKER_INK = "#2f6fd0", "#e07b1a", "#7d8490", "#a23bb8"
WIDEST = 90
"""In the robot's radii. Of a larger world it shows so much, round the robot."""
PATH_POINTS = 600
SHIFT = 4
"""OpenCV places its points to this many binary places."""


class PlanView:
    """The robot and its first partner leave a path, of the places at which they have been drawn."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._blocks = [corners for corners, _ in blocks_of(world.room.layout)]
        self._span = min(1.02 * world.room.layout.side, WIDEST * world.radius)
        self._paths = [deque[tuple[float, float]](maxlen=PATH_POINTS) for _ in range(2)]

    def draw(self) -> NDArray[np.uint8]:
        """An RGB square of SIDE pixels."""
        world, robot = self.world, self.world.robot.pose
        left, bottom, right, top = world.room.layout.bounds
        self._centre = np.array([self._middle(robot.x, left, right), self._middle(robot.y, bottom, top)])
        self._picture = np.full((SIDE, SIDE, 3), ImageColor.getrgb(PAPER), np.uint8)
        if world.profile.camera.present:
            half_view = math.radians(world.profile.camera.view_deg / 2)
            rays = np.exp(1j * (robot.heading + robot.neck + half_view * np.linspace(-1, 1, 60)))
            reach = [world.room.cast(robot.x, robot.y, ray.real, ray.imag, self._span) for ray in rays]
            ends = (rays * reach).view(float).reshape(-1, 2)
            self._fill(np.vstack([(0, 0), ends]) + np.array([robot.x, robot.y]), GAZE)
        self._draw_room()
        for thing, body in zip(world.room.layout.pushable, world.pushables.values(), strict=True):
            colour = "#" + bytes(map(round, colorsys.hsv_to_rgb(thing.hue / 360, 0.85, 230))).hex()
            self._disc(body.pose.x, body.pose.y, body.radius, colour)
        for body in world.partners[1:]:
            self._draw_body(body, BYSTANDER_INK)
        followed = world.robot, *world.partners[:1]
        for body, path, colour in zip(followed, self._paths, (ROBOT_INK, PARTNER_INK), strict=False):
            path.append((body.pose.x, body.pose.y))
            self._lines([path], colour, 1)
            self._draw_body(body, colour)
        return self._picture

    def _middle(self, robot: float, low: float, high: float) -> float:
        slack = max(1.02 * (high - low) - self._span, 0.0) / 2
        return min(max(robot, (low + high) / 2 - slack), (low + high) / 2 + slack)

    def _draw_room(self) -> None:
        room, layout, arena = self.world.room, self.world.room.layout, self.world.profile.arena
        if layout.cage:
            posts = np.array([layout.cage.post(side * arena.cage_width / 2) for side in (-1, 1)])
            self._fill([*posts, *posts[::-1] - arena.cage_depth * np.array(layout.cage.axis)], CAGE_INK)
        for corners in self._blocks:
            self._fill(corners, SOLID)
        for x, y, radius, _ in room.discs:
            self._disc(x, y, radius, SOLID)
        edges = np.asarray(room.edges)[:, :4].reshape(-1, 2, 2)
        low, high = self._centre - self._span, self._centre + self._span
        self._lines(edges[((edges.max(1) > low) & (edges.min(1) < high)).all(1)], INK, 1)
        self._lines(edges[: 4 * len(layout.marker) : 4], MARKER_INK, 4)
        if layout.size:
            self._lines([np.array([(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)]) * layout.size / 2], INK, 1)

    def _draw_body(self, body: Body, colour: str) -> None:
        pose = body.pose
        nose = pose.x + body.radius * math.cos(pose.heading), pose.y + body.radius * math.sin(pose.heading)
        self._disc(pose.x, pose.y, body.radius, colour)
        self._lines([[(pose.x, pose.y), nose]], "white", 1)

    def _fill(self, corners: ArrayLike, colour: str) -> None:
        cv2.fillPoly(self._picture, [self._pixels(corners)], ImageColor.getrgb(colour), cv2.LINE_AA, SHIFT)

    def _lines(self, lines: object, colour: str, width: int) -> None:
        ink = ImageColor.getrgb(colour)
        cv2.polylines(self._picture, list(self._pixels(lines)), False, ink, width, cv2.LINE_AA, SHIFT)

    def _disc(self, x: float, y: float, radius: float, colour: str) -> None:
        centre, pixels = self._pixels((x, y)).tolist(), round(radius / self._span * SIDE * 2**SHIFT)
        cv2.circle(self._picture, centre, pixels, ImageColor.getrgb(colour), cv2.FILLED, cv2.LINE_AA, SHIFT)

    def _pixels(self, points: object) -> NDArray[np.int32]:
        shares = (np.asarray(points) - self._centre) / self._span * (1, -1) + 0.5
        return np.asarray(np.rint(shares * SIDE * 2**SHIFT), np.int32)
