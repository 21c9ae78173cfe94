"""Judges from the camera alone how far off the cage is, and whether the follower has entered it."""

import math
from collections import deque

from tlrl_embedded.model.geometry import bearing_of, length
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection, Sighting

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

    def update(self, sighting: Sighting, agent: Detection | None) -> None:
        if sighting.time == self._frame_time:
            return
        self._frame_time = sighting.time
        cage = sighting.objects.get("cage")
        # With only a corner in view, the cage's distance is that corner's and not the middle post's.
        if cage is not None and 0 < cage.x < 1:
            self._ranges.append(cage.distance)
            caged = agent is not None and self._is_caged(agent, cage)
            self._caged_frames = self._caged_frames + 1 if caged else 0
        else:
            self._ranges.clear()
            self._caged_frames = 0

    def caged(self) -> bool:
        return self._caged_frames >= CAGED_FRAMES

    def mean_range(self) -> float | None:
        """The mean over the latest frames, if the middle post is in view."""
        return sum(self._ranges) / len(self._ranges) if self._ranges else None

    def _is_caged(self, agent: Detection, cage: Detection) -> bool:
        if cage.distance - agent.distance > self._reach:
            self._seen_outside = True
            return False
        # A follower that was left in the cage by the last episode has not been guided there.
        if not self._seen_outside:
            return False
        # The follower's place relative to the middle post, with the first axis pointing into the wall.
        rotation = cage.rotation or 0.0
        angle = bearing_of(agent.x, self._focal) - bearing_of(cage.x, self._focal) - rotation
        depth = cage.distance * math.cos(rotation) - agent.distance * math.cos(angle)
        aside = cage.distance * math.sin(rotation) + agent.distance * math.sin(angle)
        if cage.rotation is None:
            # The middle post alone does not show which way the wall runs.
            return length(depth, aside) < min(self._depth, self._half_width)
        return depth < self._depth and abs(aside) < self._half_width
