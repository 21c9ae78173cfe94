"""Where the arena's centre and its cage are, in odometry's coordinates, from sights of the cage's posts."""

import math

from tlrl_embedded.model.geometry import bearing_of
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Detection


class Centre:
    """Until the first of its `fixes`, it is where the robot started."""

    def __init__(self, profile: Profile) -> None:
        self.x, self.y = 0.0, 0.0
        self.cage_x, self.cage_y = 0.0, 0.0
        self.fixes = 0
        self._focal = profile.camera.focal
        self._half_size = profile.arena.size / 2

    def locate(self, cage: Detection | None, viewpoint: Pose) -> bool:
        """Whether it was a fix, which takes two posts."""
        if cage is None or cage.rotation is None:
            return False
        direction = viewpoint.heading + viewpoint.neck + bearing_of(cage.x, self._focal)
        self.cage_x = viewpoint.x + cage.distance * math.cos(direction)
        self.cage_y = viewpoint.y + cage.distance * math.sin(direction)
        into_wall = direction + cage.rotation
        # One frame's rotation is noisy: average the first fixes, then keep up with odometry's drift.
        self.fixes = min(self.fixes + 1, 30)
        self.x += (self.cage_x - self._half_size * math.cos(into_wall) - self.x) / self.fixes
        self.y += (self.cage_y - self._half_size * math.sin(into_wall) - self.y) / self.fixes
        return True
