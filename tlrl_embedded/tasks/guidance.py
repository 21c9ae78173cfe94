"""Guidance: herd the follower into the cage. Every reward is judged from the camera."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from tlrl_embedded.learning.predictor import Predictor, View
from tlrl_embedded.model.geometry import bearing_of, wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection, Reading, Sighting
from tlrl_embedded.tasks.guidance_reset import withdraw
from tlrl_embedded.tasks.guidance_state import (
    AXES,
    EFFICIENT_LAYERS,
    LAYERS,
    SYMMETRY,
    UNSEEN,
    motion_state,
    seen_state,
)
from tlrl_embedded.tasks.manoeuvres import Manoeuvre
from tlrl_embedded.tasks.primitives import ORBIT_LEFT, ORBIT_RIGHT, TOWARD
from tlrl_embedded.tasks.task import Task

LINED_UP_REWARD, DRIVING_REWARD, CAGED_REWARD = 0.1, 1.0, 10.0

LINED_UP_WITHIN = 0.15
"""Image widths between the follower and the cage's centroid."""
FACING_WITHIN = 0.5
"""Radians between the guide's heading and the follower."""
RANGE_FRAMES, RANGE_DOUBT = 5, 0.035
"""The cage's range is a mean over these frames. Its error is below this many times its square."""
CAGE_MARGIN = 0.02
"""Metres inside the cage's edge, and frames in a row, that keep noise from ending an episode."""
CAGED_FRAMES = 3


class Guidance(Task):
    axes = AXES
    layers = LAYERS
    efficient_layers = EFFICIENT_LAYERS
    symmetry = SYMMETRY

    def __init__(self, profile: Profile, predictor: Predictor) -> None:
        super().__init__(profile, predictor)
        self._neck_range = math.radians(profile.neck.range_deg) or 1.0
        self._depth = profile.arena.cage_depth - CAGE_MARGIN
        self._half_width = profile.arena.cage_width / 2 - CAGE_MARGIN
        self._stride = profile.wheels.cruise_speed * self.primitive_time
        self._last_view: View | None = None
        self._cage_place: tuple[float, float] | None = None
        self._lined_up_at: tuple[Reading, float] | None = None
        self._cage_reach = math.hypot(profile.arena.cage_depth, profile.arena.cage_width / 2)
        self._cage_ranges: deque[float] = deque(maxlen=RANGE_FRAMES)
        self._seen_outside = False
        self._caged_frames = 0
        self._frame_time = -math.inf

    def sense(self, reading: Reading, sighting: Sighting) -> None:
        super().sense(reading, sighting)
        if sighting.time != self._frame_time:
            self._frame_time = sighting.time
            agent, cage = self.tracker.seen, sighting.objects.get("cage")
            if cage is not None and 0 < cage.x < 1:
                self._cage_ranges.append(cage.distance)
            else:
                self._cage_ranges.clear()
            caged = agent is not None and cage is not None and self._is_caged(agent, cage)
            self._caged_frames = self._caged_frames + 1 if caged else 0

    def observe(self) -> Sequence[float]:
        before, view = self._last_view, self.view()
        self._last_view = view
        if before is None or view is None:
            motion = (UNSEEN, UNSEEN, UNSEEN)
        else:
            motion = motion_state(view, self.predictor.predict(before, view.viewpoint), self.focal)
        neck = self.tracker.viewpoint.neck / self._neck_range
        return (neck, *seen_state(self.sighting), *motion, self._cage_side())

    def judge(self) -> tuple[float, bool]:
        if self._caged_frames >= CAGED_FRAMES:
            return CAGED_REWARD, True
        start, self._lined_up_at = self._lined_up_at, None
        agent, cage = self.tracker.seen, self.sighting.objects.get("cage")
        if agent is None or cage is None or not self._cage_ranges or abs(agent.x - cage.x) > LINED_UP_WITHIN:
            return 0.0, False
        cage_range = sum(self._cage_ranges) / len(self._cage_ranges)
        self._lined_up_at = self.reading, cage_range
        if start is not None and self._drove_straight_on(*start, cage_range):
            return DRIVING_REWARD, False
        return LINED_UP_REWARD, False

    @classmethod
    def script(cls, observation: Sequence[float]) -> int:
        """Orbit until lined up, then go toward the follower."""
        agent_x, cage_x = observation[1], observation[4]
        if agent_x == UNSEEN or abs(cage_x - agent_x) < LINED_UP_WITHIN:
            return TOWARD
        return ORBIT_RIGHT if 0 <= cage_x < agent_x else ORBIT_LEFT

    def reset(self, random: np.random.Generator) -> Manoeuvre:
        return withdraw(self, random)

    def _cage_side(self) -> float:
        """Turns clockwise from the follower to where the cage was last seen, plus a half."""
        cage = self.sighting.objects.get("cage")
        if cage is not None:
            self._cage_place = self.tracker.place(cage)
        if self._cage_place is None or self.tracker.seen is None:
            return UNSEEN
        return 0.5 + wrap(self.tracker.bearing - self.tracker.bearing_to(*self._cage_place)) / math.tau

    def _drove_straight_on(self, start: Reading, cage_was: float, cage_is: float) -> bool:
        left, right = self.reading.left - start.left, self.reading.right - start.right
        straight_on = abs(left - right) < (left + right) / 2 and abs(self.tracker.bearing) < FACING_WITHIN
        # Wheels can spin against a wall, so the camera must agree that the cage came closer.
        enough = max(self._stride / 4, RANGE_DOUBT * cage_is * cage_is)
        return straight_on and min(left, right, cage_was - cage_is) > enough

    def _is_caged(self, agent: Detection, cage: Detection) -> bool:
        # With only a corner in view, the cage's distance is that corner's and not the middle post's.
        if not 0 < cage.x < 1:
            return False
        if cage.distance - agent.distance > self._cage_reach:
            self._seen_outside = True
            return False
        # A follower that was left in the cage by the last episode has not been guided there.
        if not self._seen_outside:
            return False
        # The follower's place relative to the middle post, with the first axis pointing into the wall.
        rotation = cage.rotation or 0.0
        angle = bearing_of(agent.x, self.focal) - bearing_of(cage.x, self.focal) - rotation
        depth = cage.distance * math.cos(rotation) - agent.distance * math.cos(angle)
        aside = cage.distance * math.sin(rotation) + agent.distance * math.sin(angle)
        if cage.rotation is None:
            # The middle post alone does not show which way the wall runs.
            return math.hypot(depth, aside) < min(self._depth, self._half_width)
        return depth < self._depth and abs(aside) < self._half_width
