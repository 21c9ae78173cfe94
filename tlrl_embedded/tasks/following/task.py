"""Following: stay near a partner who walks round corners, touch nothing, and find them again when lost."""

import math
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from tlrl_embedded.control.manoeuvres import Manoeuvre
from tlrl_embedded.control.primitives import MIRRORED_PRIMITIVES, TOWARD, WAIT
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.model.geometry import clamp
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.tasks.caution import Caution, check_gap
from tlrl_embedded.tasks.config import Episodes
from tlrl_embedded.tasks.following.controller import PathFollower
from tlrl_embedded.tasks.following.scene import NEAR, NEAR_SHARE, SECONDS, FollowingScene
from tlrl_embedded.tasks.profile_file import FullProfile
from tlrl_embedded.tasks.robot_config import RobotConfig
from tlrl_embedded.tasks.task import Task

UNSEEN = -9.0
CROWDED_REWARD, LOST_REWARD = -2.0, -1.0


class Following(Task):
    axes = (
        Axis("excess", -0.5, 1.0, bins=6, unseen=UNSEEN, unit="of the set gap"),
        Axis("bearing", -90, 90, bins=3, unit="degrees"),
        Axis("leaving", -1.2, 1.2, bins=4, unseen=UNSEEN, unit="of cruise speed"),
    )
    layers = (Layer(["excess"]), Layer(["excess", "bearing", "leaving"]))
    symmetry = Symmetry(MIRRORED_PRIMITIVES, flip=["bearing"])
    # The steering is left alone: off the partner's path lie things that no sensor sees.
    residual_offsets: ClassVar = {"slower": (-0.4, 0.0), "faster": (0.4, 0.0)}
    time_limit = SECONDS
    scene = FollowingScene

    def __init__(self, profile: FullProfile, predictor: Predictor) -> None:
        super().__init__(profile, predictor)
        self._set_gap = profile.following.distance
        self._caution = Caution(self, self._set_gap, travels_blind=True)
        self._follower = PathFollower(self, self.primitives, self._set_gap)
        self._ticks = self._near_ticks = 0
        self._crowded = False

    def sense(self, reading: Reading, sighting: Sighting) -> None:
        super().sense(reading, sighting)
        self._follower.update()
        self._ticks += 1
        self._near_ticks += self._is_near()
        self._crowded |= self._caution.crowded(reading)

    def command(self, action: int) -> Command:
        return self._caution.apply(super().command(action), self.reading)

    def control(self) -> Command:
        return self._follower.command()

    def shield(self, command: Command) -> Command:
        """No offset counts while it searches."""
        return self._caution.apply(command if self.tracker.found else self.control(), self.reading)

    def observe(self) -> Sequence[float]:
        velocity, bearing = self.velocity(), clamp(math.degrees(self.tracker.bearing), 90)
        if not self.tracker.found:
            return UNSEEN, bearing, UNSEEN
        cruise = self.profile.wheels.cruise_speed
        return self._excess(), bearing, UNSEEN if velocity is None else clamp(velocity.away / cruise, 2.0)

    def judge(self) -> tuple[float, bool]:
        crowded, self._crowded = self._crowded, False
        if crowded or not self.tracker.found:
            return CROWDED_REWARD if crowded else LOST_REWARD, False
        return -min(abs(self._excess()), 1.0), False

    def kept_up(self) -> bool:
        return self._near_ticks >= NEAR_SHARE * self._ticks

    def reset(self, random: np.random.Generator) -> Manoeuvre:
        while not self._is_near():
            yield self.shield(self.control())

    @classmethod
    def script(cls, observation: Sequence[float]) -> int:
        """Drive straight at the partner while the gap is too wide."""
        return WAIT if UNSEEN < observation[0] < 0 else TOWARD

    def _excess(self) -> float:
        return self._caution.gap() / self._set_gap - 1

    def _is_near(self) -> bool:
        return self.tracker.found and self._caution.gap() <= NEAR * self._set_gap


class FollowingConfig(RobotConfig):
    task_class = Following
    default_method = "residual"
    default_episodes = Episodes(few=10, many=100, evaluation=100)

    @model_validator(mode="after")
    def _can_succeed(self) -> Self:
        check_gap(self.robot, self.robot.following.distance, "following.distance")
        return self
