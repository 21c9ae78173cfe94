"""Guidance: herd the follower into the cage. Every reward is judged from the camera."""

import math
from collections.abc import Sequence

import numpy as np

from tlrl_embedded.control.manoeuvres import Manoeuvre
from tlrl_embedded.control.primitives import ORBIT_LEFT, ORBIT_RIGHT, TOWARD
from tlrl_embedded.control.tracker import Landmark
from tlrl_embedded.learning.predictor import Predictor, View
from tlrl_embedded.model.geometry import wrap
from tlrl_embedded.model.markers import CAGE
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Reading, Sighting
from tlrl_embedded.tasks.config import Episodes
from tlrl_embedded.tasks.guidance.cage import CageWatch
from tlrl_embedded.tasks.guidance.reset import withdraw
from tlrl_embedded.tasks.guidance.scene import GuidanceScene
from tlrl_embedded.tasks.guidance.state import (
    AXES,
    EFFICIENT_LAYERS,
    LAYERS,
    SEEN_AXES,
    SYMMETRY,
    UNSEEN,
    motion_state,
    seen_state,
)
from tlrl_embedded.tasks.robot_config import RobotConfig
from tlrl_embedded.tasks.task import Places, Task

LINED_UP_REWARD, DRIVING_REWARD, CAGED_REWARD = 0.1, 1.0, 10.0

LINED_UP_WITHIN = 0.15
"""Image widths between the follower and the cage's centroid."""
FACING_WITHIN = 0.5
"""Radians between the guide's heading and the follower."""
RANGE_DOUBT = 0.035
"""The error of the cage's range is below this many times its square."""


class Guidance(Task):
    axes = AXES
    layers = LAYERS
    efficient_layers = EFFICIENT_LAYERS
    symmetry = SYMMETRY
    scene = GuidanceScene
    landmarks = (CAGE,)

    def __init__(self, profile: Profile, predictor: Predictor) -> None:
        super().__init__(profile, predictor)
        self._neck_range = math.radians(profile.neck.range_deg) or 1.0
        self._stride = profile.wheels.cruise_speed * self.primitive_time
        self._last_view: View | None = None
        self._cage_place: tuple[float, float] | None = None
        self._lined_up_at: tuple[Reading, float] | None = None
        self._watch = CageWatch(profile)
        self._goal = Landmark(CAGE)

    @staticmethod
    def state_in_frame(sighting: Sighting) -> dict[str, float]:
        """The part of the state that a single frame gives, which `tlrl see` shows."""
        return dict(zip(SEEN_AXES, seen_state(sighting), strict=True))

    def sense(self, reading: Reading, sighting: Sighting) -> None:
        super().sense(reading, sighting)
        self._watch.update(sighting, self.tracker.seen)
        self._goal.update(sighting, self.tracker)

    def observe(self) -> Sequence[float]:
        before, view = self._last_view, self.view()
        self._last_view = view
        if before is None or view is None:
            motion = (UNSEEN, UNSEEN, UNSEEN)
        else:
            motion = motion_state(view, self.predictor.predict(before, view.viewpoint), self.focal)
        neck = self.tracker.viewpoint.neck / self._neck_range
        return (neck, *seen_state(self.sighting), *motion, self._cage_side())

    def places(self) -> Places:
        return Places(self.tracker.odometry.pose, self.tracker.position, self._goal.position)

    def judge(self) -> tuple[float, bool]:
        if self._watch.caged():
            return CAGED_REWARD, True
        start, self._lined_up_at = self._lined_up_at, None
        follower, cage = self.tracker.seen, self.sighting.objects.get(CAGE)
        cage_range = self._watch.mean_range()
        if (
            follower is None
            or cage is None
            or cage_range is None
            or abs(follower.x - cage.x) > LINED_UP_WITHIN
        ):
            return 0.0, False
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
        cage = self.sighting.objects.get(CAGE)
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


class GuidanceConfig(RobotConfig):
    task_class = Guidance
    default_method = "model"
    default_episodes = Episodes(few=100, many=2000, evaluation=100)

    def cautions(self) -> list[str]:
        robot, cautions = self.robot, super().cautions()
        for name, sensor in robot.sensors.items():
            gap = robot.stop_gap(sensor) + robot.wheels.cruise_speed * (robot.wheels.lag + 1 / sensor.rate)
            if gap > robot.follower.instruction_distance and max(map(math.cos, sensor.bearings)) > 0.5:
                cautions.append(
                    f"For sensors.{name} the guide stops {gap:.2f} m short of the follower, too far to "
                    "instruct it. Raise follower.instruction_distance, or fit one that sees nearer."
                )
        return cautions
