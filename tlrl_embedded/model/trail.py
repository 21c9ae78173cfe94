# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""Where a robot was a moment ago, which is when its newest frame was exposed."""

import math
from array import array
from dataclasses import dataclass


@dataclass
class Pose:
    """Heading is not wrapped, so the difference of two is the angle turned between them."""

    x: float
    y: float
    heading: float
    neck: float

    def advance(self, distance: float, turn: float) -> None:
        """Move along a short arc."""
        self.x += distance * math.cos(self.heading + turn / 2)
        self.y += distance * math.sin(self.heading + turn / 2)
        self.heading += turn


class Trail:
    """The last 256 poses: over a second at the finest step that anything takes."""

    def __init__(self) -> None:
        self._capacity = 256
        self._rows = array("d", bytes(8 * 5 * self._capacity))
        self._newest = 0
        self._count = 0

    def record(self, time: float, pose: Pose) -> None:
        self._newest = (self._newest + 1) % self._capacity
        self._count = min(self._count + 1, self._capacity)
        row = 5 * self._newest
        self._rows[row] = time
        self._rows[row + 1] = pose.x
        self._rows[row + 2] = pose.y
        self._rows[row + 3] = pose.heading
        self._rows[row + 4] = pose.neck

    def at(self, time: float) -> Pose:
        """Interpolated; a time beyond either end gives that end."""
        later = earlier = 5 * self._newest
        for _ in range(self._count - 1):
            if self._rows[earlier] <= time:
                break
            later = earlier
            earlier = (earlier or 5 * self._capacity) - 5
        if later == earlier or self._rows[earlier] >= time:
            share = 0.0
        else:
            share = (time - self._rows[earlier]) / (self._rows[later] - self._rows[earlier])
        # Compiled, this is several times as fast as passing them to Pose().
        pose = Pose.__new__(Pose)
        pose.x = self._between(earlier + 1, later + 1, share)
        pose.y = self._between(earlier + 2, later + 2, share)
        pose.heading = self._between(earlier + 3, later + 3, share)
        pose.neck = self._between(earlier + 4, later + 4, share)
        return pose

    def _between(self, earlier: int, later: int, share: float) -> float:
        return self._rows[earlier] + share * (self._rows[later] - self._rows[earlier])
