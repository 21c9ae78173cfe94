"""What the camera tells of the cage: where it and the arena's centre are, and whether the follower is in."""

import math
from collections import deque

from tlrl_embedded.model.geometry import bearing_of, length
from tlrl_embedded.model.markers import CAGE
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Detection, Sighting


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


RANGE_FRAMES = 5
CAGE_MARGIN = 0.02
"""Metres inside the cage's edge, and frames in a row, that keep noise from ending an episode."""
CAGED_FRAMES = 3


class CageWatch:
    def __init__(self, profile: Profile) -> None:
        arena = profile.arena
        self._focal = profile.camera.focal
        self._depth = arena.cage_depth - CAGE_MARGIN
        self._half_width = arena.cage_width / 2 - CAGE_MARGIN
        self._reach = length(arena.cage_depth, arena.cage_width / 2)
        self._ranges: deque[float] = deque(maxlen=RANGE_FRAMES)
        self._seen_outside = False
        self._caged_frames = 0
        self._frame_time = -1e300

    def update(self, sighting: Sighting, follower: Detection | None) -> None:
        if sighting.time == self._frame_time:
            return
        self._frame_time = sighting.time
        cage = sighting.objects.get(CAGE)
        # With only a corner in view, the cage's distance is that corner's and not the middle post's.
        if cage is not None and 0 < cage.x < 1:
            self._ranges.append(cage.distance)
            caged = follower is not None and self._is_caged(follower, cage)
            self._caged_frames = self._caged_frames + 1 if caged else 0
        else:
            self._ranges.clear()
            self._caged_frames = 0

    def caged(self) -> bool:
        return self._caged_frames >= CAGED_FRAMES

    def mean_range(self) -> float | None:
        """The mean over the latest frames, if the middle post is in view."""
        return sum(self._ranges) / len(self._ranges) if self._ranges else None

    def _is_caged(self, follower: Detection, cage: Detection) -> bool:
        if cage.distance - follower.distance > self._reach:
            self._seen_outside = True
            return False
        # A follower that was left in the cage by the last episode has not been guided there.
        if not self._seen_outside:
            return False
        # The follower's place relative to the middle post, with the first axis pointing into the wall.
        rotation = cage.rotation or 0.0
        angle = bearing_of(follower.x, self._focal) - bearing_of(cage.x, self._focal) - rotation
        depth = cage.distance * math.cos(rotation) - follower.distance * math.cos(angle)
        aside = cage.distance * math.sin(rotation) + follower.distance * math.sin(angle)
        if cage.rotation is None:
            # The middle post alone does not show which way the wall runs.
            return length(depth, aside) < min(self._depth, self._half_width)
        return depth < self._depth and abs(aside) < self._half_width
