"""A room's free space: places to start from, and routes between them."""

import math
from array import array
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.geometry import length, wrap
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.room import Room
from tlrl_embedded.sim.solids import blocks_of

Point = tuple[float, float]

MAX_CELLS = 2_000_000
TRIES = 2000
DOUBLING_BACK = 2.0
"""A turn of more radians than this."""


class Floor:
    """As a body of that radius finds it.

    Walls may cut it into parts. Random places are in the part that holds the robot's or else the first
    partner's `at`, or else in the largest.
    """

    def __init__(self, room: Room, radius: float) -> None:
        import cv2  # A run in a bare arena needs no Floor, and so loads no OpenCV.

        self._room, self._radius = room, radius
        width, depth = room.right - room.left, room.top - room.bottom
        self._cell = max(radius / 2, math.sqrt(width * depth / MAX_CELLS))
        # A blocked cell lies beyond each bound, so no search leaves the grid.
        self._x, self._y = room.left - self._cell, room.bottom - self._cell
        self._columns = int(width / self._cell + 0.5) + 3
        self._open = self._draw(int(depth / self._cell + 0.5) + 3)
        self._space = self._cell * cv2.distanceTransform(self._open, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        self._least = max(radius + self._cell / 2, 1.5 * self._cell)
        self._main = self._main_part()
        self._places = np.flatnonzero(self._main)

    def holds(self, x: float, y: float, clearance: float) -> bool:
        """Whether the point is on the floor, and at least so far from any solid."""
        if self._room.clearance(x, y, clearance) < clearance - 1e-9:
            return False
        if self._open.flat[self._index(x, y)]:
            return True
        # The cells along a face are partly floor.
        return self._room.clearance(x, y, 2 * self._cell) < 2 * self._cell and not self._room.buries(x, y)

    def place(
        self, random: np.random.Generator, clearance: float, near: Point | None = None, within: float = 0.0
    ) -> Pose:
        """A pose that faces any way, and is `within` reach of `near` if that is given."""
        for _ in range(TRIES):
            if near is None:
                x, y = self._point(self._places[random.integers(len(self._places))])
            else:
                reach, side = within * math.sqrt(random.random()), random.uniform(0, math.tau)
                x, y = near[0] + reach * math.cos(side), near[1] + reach * math.sin(side)
            if self.holds(x, y, clearance) and self._main.flat[self._index(x, y)]:
                return Pose(x, y, random.uniform(-math.pi, math.pi), 0.0)
        raise ValueError(f"the world has no free place that is {clearance:g} m from everything")

    def route(self, start: Point, goal: Point, clearance: float) -> list[Point]:
        """The ends of straight legs. They keep the clearance, or less if the way is narrower."""
        while True:
            clearance = max(clearance, self._least)
            cells = self._search(start, goal, clearance)
            if cells is not None:
                points = [start, *map(self._point, cells), goal]
                return points[:1] + [there for here, there in pairwise(points) if here != there]
            if clearance == self._least:
                raise ValueError(f"the world has no way from {_spelt(start)} to {_spelt(goal)}")
            clearance *= 0.75

    def tour(self, random: np.random.Generator, start: Point, metres: float, clearance: float) -> list[Point]:
        """A route of at least that length through random places, which seldom doubles back."""
        clearance = min(clearance, 0.75 * float(self._space.flat[self._places].max()))
        points, covered, refused = [start], 0.0, 0
        while covered < metres:
            goal = self.place(random, clearance, points[-1], min(metres, self._room.layout.side))
            legs = self.route(points[-1], (goal.x, goal.y), clearance)
            if refused < 8 and len(points) > 1 and _turn(points[-2], legs) > DOUBLING_BACK:
                refused += 1
                continue
            points += legs[1:]
            covered, refused = covered + sum([math.dist(*leg) for leg in pairwise(legs)]), 0
        return points

    def _draw(self, rows: int) -> NDArray[np.uint8]:
        """1 where a cell is wholly floor."""
        import cv2

        layout, grid = self._room.layout, np.zeros((rows, self._columns), np.uint8)
        if layout.map:
            origin, across, up = self._in_cells(layout.map.to_world(np.array([(0, 0), (1, 0), (0, 1)]) + 0.5))
            matrix = np.column_stack([across - origin, up - origin, origin])
            cv2.warpAffine(
                layout.map.free().view(np.uint8), matrix, grid.shape[::-1], grid, cv2.INTER_NEAREST
            )
        elif layout.outline:
            cv2.fillPoly(grid, [self._pixels(layout.outline)], 1)
        else:
            grid[2:-2, 2:-2] = 1
        for corners, _ in blocks_of(layout):
            cv2.fillPoly(grid, [self._pixels(corners)], 0)
        cv2.polylines(grid, list(self._pixels(self._room.edges[:, :4].reshape(-1, 2, 2))), False, 0)
        for disc in layout.disc:
            cv2.circle(grid, self._pixels(disc.at).tolist(), round(disc.radius / self._cell), 0, cv2.FILLED)
        return grid

    def _main_part(self) -> NDArray[np.bool_]:
        import cv2

        passable = self._space >= self._least
        if not passable.any():
            raise ValueError(f"the world has no room for a robot whose body.radius is {self._radius:g} m")
        parts = np.asarray(cv2.connectedComponents(passable.view(np.uint8), connectivity=4)[1], int)
        for start in [self._room.layout.robot, *self._room.layout.partner[:1]]:
            if start.at and (cell := self._nearest(passable, start.at)) >= 0:
                return np.asarray(parts == parts.flat[cell])
        return np.asarray(parts == np.bincount(parts[passable]).argmax())

    def _nearest(self, passable: NDArray[np.bool_], point: Point) -> int:
        """The nearest passable cell in a straight line from the point, or -1."""
        cell = self._index(*point)
        if passable.flat[cell]:
            return cell
        row, column = divmod(cell, self._columns)
        top, left = max(row - 24, 0), max(column - 24, 0)
        rows, columns = np.nonzero(passable[top : row + 25, left : column + 25])
        cells = (rows + top) * self._columns + columns + left
        for other in cells[np.hypot(rows + top - row, columns + left - column).argsort(kind="stable")][:50]:
            x, y = self._point(other)
            dx, dy = x - point[0], y - point[1]
            apart = length(dx, dy)
            if self._room.cast(point[0], point[1], dx / apart, dy / apart, apart) >= apart:
                return int(other)
        return -1

    def _search(self, start: Point, goal: Point, clearance: float) -> list[int] | None:
        """The cells at which a route turns, found by a wavefront from the goal. None if there is none."""
        passable = self._space >= clearance
        first, last = self._nearest(passable, start), self._nearest(passable, goal)
        if first < 0 or last < 0:
            return None
        # 0 is blocked and -1 not yet reached. The rest count the steps to the goal, from 1.
        self._steps = steps = array("i", (-passable.astype(np.intc)).tobytes())
        queue, head, tail = array("i", bytes(4 * passable.size)), 0, 1
        queue[0], steps[last] = last, 1
        while head < tail and steps[first] < 0:
            cell = queue[head]
            head += 1
            for side in range(4):
                other = cell + (1 if side < 2 else self._columns) * (1 if side % 2 else -1)
                if steps[other] < 0:
                    steps[other], queue[tail] = steps[cell] + 1, other
                    tail += 1
        if steps[first] < 0:
            return None
        path = [first]
        while path[-1] != last:
            path.append(self._downhill(path[-1]))
        turns, at = [first], 0
        while at < len(path) - 1:
            ahead = len(path) - 1
            while ahead > at + 1 and not self._in_line(path[at], path[ahead]):
                ahead -= 1
            turns.append(path[ahead])
            at = ahead
        # An end's own cell would only add a leg of no length.
        return turns[first == self._index(*start) : len(turns) - (last == self._index(*goal))]

    def _downhill(self, cell: int) -> int:
        best = cell
        for side in range(9):
            other = cell + (side // 3 - 1) * self._columns + side % 3 - 1
            if 0 < self._steps[other] < self._steps[best]:
                best = other
        return best

    def _in_line(self, one: int, other: int) -> bool:
        row, column = one // self._columns, one % self._columns
        rise, run = other // self._columns - row, other % self._columns - column
        count = max(abs(rise), abs(run))
        for step in range(1, count):
            up, across = int(row + 0.5 + rise * step / count), int(column + 0.5 + run * step / count)
            if self._steps[up * self._columns + across] == 0:
                return False
        return True

    def _in_cells(self, points: object) -> NDArray[np.float64]:
        return np.asarray((np.asarray(points) - (self._x, self._y)) / self._cell)

    def _pixels(self, points: object) -> NDArray[np.int32]:
        return np.asarray(np.rint(self._in_cells(points)), np.int32)

    def _index(self, x: float, y: float) -> int:
        return int((y - self._y) / self._cell + 0.5) * self._columns + int((x - self._x) / self._cell + 0.5)

    def _point(self, cell: int) -> Point:
        row, column = divmod(int(cell), self._columns)
        return self._x + column * self._cell, self._y + row * self._cell


def _turn(before: Point, legs: list[Point]) -> float:
    (x0, y0), (x1, y1), (x2, y2) = before, legs[0], legs[min(1, len(legs) - 1)]
    return abs(wrap(math.atan2(y2 - y1, x2 - x1) - math.atan2(y1 - y0, x1 - x0)))


def _spelt(point: Point) -> str:
    return f"[{point[0]:.2f}, {point[1]:.2f}]"


floor_of = lru_cache(maxsize=8)(Floor)
