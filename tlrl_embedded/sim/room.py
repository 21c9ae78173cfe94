# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""The part of a world that never moves, for rays to strike and bodies to slide along.

Each face is listed in the squares of a grid that it crosses. A query reads only the squares on its way,
so it takes no longer in a large world than in a small one.
"""

import math
from array import array
from functools import lru_cache

import numpy as np

from tlrl_embedded.model.geometry import length
from tlrl_embedded.model.layout import Layout
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.solids import discs_of, edges_of, index

SQUARE = 0.5
FAR = 1e9
EPSILON = 1e-9


class Room:
    """Four walls on the layout's bounds, and the `edges` and `discs` that `solids` finds inside them."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.left, self.bottom, self.right, self.top = layout.bounds
        self.edges, self.discs = edges, discs = edges_of(layout), discs_of(layout)
        self.bare = len(edges) + len(discs) == 0
        self.tallest = float(max(edges[:, 4].max(initial=0), discs[:, 3].max(initial=0)))

        # A row is x, y, an edge's extent along each or else a disc's radius and 0, and the height.
        self._edge_count = len(edges)
        rows = np.vstack([edges, np.insert(discs, 3, 0, axis=1)])
        rows[: len(edges), 2:4] -= edges[:, :2]
        self._faces = array("d", rows.tobytes())
        self._columns = 1 if self.bare else int((self.right - self.left) / SQUARE) + 1
        self._rows = 1 if self.bare else int((self.top - self.bottom) / SQUARE) + 1
        starts, listed = index(edges, discs, (self.left, self.bottom), SQUARE, (self._columns, self._rows))
        self._starts, self._listed = array("i", starts.tobytes()), array("i", listed.tobytes())

        self.struck, self.leaving = -1, False
        """The face that `crossing` last found, and whether the ray came out of its solid there."""
        self._away_x = self._away_y = 0.0

    def cast(self, x: float, y: float, ux: float, uy: float, reach: float) -> float:
        """From a point along a unit vector to the first solid, or `reach`."""
        across = (self.right - x if ux > 0 else x - self.left) / max(abs(ux), 1e-9)
        along = (self.top - y if uy > 0 else y - self.bottom) / max(abs(uy), 1e-9)
        reach = min(reach, across, along)
        return reach if self.bare else self.crossing(x, y, ux, uy, 0.0, reach)

    def crossing(self, x: float, y: float, ux: float, uy: float, after: float, reach: float) -> float:
        """How far along the ray it next crosses an edge or a disc's rim, or `reach`."""
        self.struck = -1
        column, row = self._column(x + after * ux), self._row(y + after * uy)
        per_x, per_y = 1 / max(abs(ux), 1e-12), 1 / max(abs(uy), 1e-12)
        next_x = abs(self.left + (column + (ux > 0)) * SQUARE - x) * per_x if abs(ux) > 1e-12 else FAR
        next_y = abs(self.bottom + (row + (uy > 0)) * SQUARE - y) * per_y if abs(uy) > 1e-12 else FAR
        while 0 <= column < self._columns and 0 <= row < self._rows:
            square = row * self._columns + column
            for entry in range(self._starts[square], self._starts[square + 1]):
                reach = self._strike(self._listed[entry], x, y, ux, uy, after, reach)
            if reach <= min(next_x, next_y):
                break
            if next_x < next_y:
                column += 1 if ux > 0 else -1
                next_x += SQUARE * per_x
            else:
                row += 1 if uy > 0 else -1
                next_y += SQUARE * per_y
        return reach

    def buries(self, x: float, y: float) -> bool:
        """Whether a point near a face is on its solid side."""
        for ux, uy in (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0):
            self.crossing(x, y, ux, uy, 0.0, FAR)
            if self.struck >= 0 and self.leaving:
                return True
        return False

    def height_of(self, face: int) -> float:
        return self._faces[5 * face + 4]

    def squareness(self, face: int, x: float, y: float) -> float:
        """How nearly a face, at that point of it, looks along the x axis: from 0 to 1."""
        at = 5 * face
        if face < self._edge_count:
            return abs(self._faces[at + 3]) / length(self._faces[at + 2], self._faces[at + 3])
        return abs(x - self._faces[at]) / self._faces[at + 2]

    def clearance(self, x: float, y: float, reach: float) -> float:
        """From a point on the floor to the nearest solid, or `reach`."""
        reach = min(reach, x - self.left, self.right - x, y - self.bottom, self.top - y)
        return reach if self.bare else self._nearest(x, y, reach)

    def slide(self, pose: Pose, x: float, y: float, radius: float) -> None:
        """Move a disc toward a point, along whatever it meets."""
        if self.bare:
            self._put(pose, x, y, radius)
            return
        # In strides too short to take its centre through a face.
        strides = int(min(1000.0, 2 * length(x - pose.x, y - pose.y) / radius)) + 1
        dx, dy = (x - pose.x) / strides, (y - pose.y) / strides
        for _ in range(strides):
            x, y = pose.x, pose.y
            self._put(pose, x + dx, y + dy, radius)
            if not self._push_out(pose, radius):
                pose.x, pose.y = x, y
                return

    def _put(self, pose: Pose, x: float, y: float, radius: float) -> None:
        pose.x = max(self.left + radius, min(self.right - radius, x))
        pose.y = max(self.bottom + radius, min(self.top - radius, y))

    def _push_out(self, pose: Pose, radius: float) -> bool:
        """False if the disc does not fit there."""
        for _ in range(8):
            depth = radius - self._nearest(pose.x, pose.y, radius)
            if depth < 1e-6:
                return True
            self._put(pose, pose.x + depth * self._away_x, pose.y + depth * self._away_y, radius)
        return False

    def _nearest(self, x: float, y: float, reach: float) -> float:
        """Notes the direction away from what it finds."""
        first, last = self._column(x - reach), self._column(x + reach)
        for row in range(self._row(y - reach), self._row(y + reach) + 1):
            square = row * self._columns
            for entry in range(self._starts[square + first], self._starts[square + last + 1]):
                at = 5 * self._listed[entry]
                dx, dy, radius = x - self._faces[at], y - self._faces[at + 1], self._faces[at + 2]
                if self._listed[entry] < self._edge_count:
                    ex, ey, radius = self._faces[at + 2], self._faces[at + 3], 0.0
                    share = max(0.0, min(1.0, (dx * ex + dy * ey) / (ex * ex + ey * ey)))
                    dx, dy = dx - share * ex, dy - share * ey
                apart = max(length(dx, dy), EPSILON)
                if apart - radius < reach:
                    reach, self._away_x, self._away_y = apart - radius, dx / apart, dy / apart
        return reach

    def _strike(
        self, face: int, x: float, y: float, ux: float, uy: float, after: float, best: float
    ) -> float:
        """The distance to the face, if that is between `after` and `best`; or else `best`."""
        at = 5 * face
        dx, dy, ex, ey = (
            self._faces[at] - x,
            self._faces[at + 1] - y,
            self._faces[at + 2],
            self._faces[at + 3],
        )
        aside = dx * uy - dy * ux
        if face < self._edge_count:
            slant = ux * ey - uy * ex
            if slant == 0 or aside < min(slant, 0.0) - EPSILON or aside > max(slant, 0.0) + EPSILON:
                return best
            distance, leaving = (dx * ey - dy * ex) / slant, slant > 0
        else:
            if abs(aside) >= ex:
                return best
            along, half_chord = dx * ux + dy * uy, math.sqrt(ex * ex - aside * aside)
            leaving = along - half_chord <= after + EPSILON
            distance = along + half_chord if leaving else along - half_chord
        if distance <= after + EPSILON or distance > best + EPSILON:
            return best
        # Of two faces in one place, the taller is the one that shows.
        if distance > best - EPSILON and (
            self.struck < 0 or self.height_of(face) <= self.height_of(self.struck)
        ):
            return best
        self.struck, self.leaving = face, leaving
        return distance

    def _column(self, x: float) -> int:
        return int(min((x - self.left) / SQUARE, self._columns - 1.0)) if x > self.left else 0

    def _row(self, y: float) -> int:
        return int(min((y - self.bottom) / SQUARE, self._rows - 1.0)) if y > self.bottom else 0


room_of = lru_cache(maxsize=16)(Room)
"""A layout's room, built once for all its episodes."""
