"""A run of any task that has a robot."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from operator import attrgetter
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from pydantic import model_validator

from tlrl_embedded.learning.checks import real
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.user_code import blaming, file_of
from tlrl_embedded.platforms.base import USUAL, Platform, RunOptions
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks import METHODS, ROBOT_METHODS
from tlrl_embedded.tasks.adapter import Adapter
from tlrl_embedded.tasks.config import Config
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.predictor_training import train_predictor
from tlrl_embedded.tasks.profile_file import FullProfile
from tlrl_embedded.tasks.sight import small_markers
from tlrl_embedded.tasks.task import Task

# The state vector is in shares of these, so a policy misreads a robot on which they differ.
SCALES = "camera.view_deg", "neck.range_deg"
SCALE_TOLERANCE = 0.2
MAX_TIME_LIMIT = 86_400


class RobotConfig(Config):
    table = "robot"
    own_keys = ("time_limit",)
    methods = (*METHODS, *ROBOT_METHODS)
    task_class: ClassVar[type[Task]]

    robot: FullProfile = FullProfile()

    @contextmanager
    def open(self, predictor: Predictor | None, options: RunOptions = USUAL) -> Iterator[RobotEnvironment]:
        assert predictor is not None
        task = self.load_task()
        profile = self.staged_profile().touching(task.touches)
        _check_needs(task, profile)
        platform: type[Platform] = resolve_name(self.platform.entry_point)
        with (
            blaming(self.code_file(), *map(file_of, profile.own_classes.values())),
            platform(profile, task.scene or Scene, options) as opened,
        ):
            new_task = partial(self.new_task, task, profile, predictor)
            environment = RobotEnvironment(
                task,
                opened,
                predictor,
                options,
                self.tuning.get("time_limit"),
                new_task,
                self.chosen_method.adapter or Adapter,
            )
            yield environment
            environment.finish()

    def load_task(self) -> type[Task]:
        return self.task_class

    def new_task(self, task: type[Task], profile: Profile, predictor: Predictor) -> Task:
        return task(profile, predictor)

    def staged_profile(self) -> Profile:
        """The robot in the world that the task needs."""
        return self.robot

    def new_predictor(self, seed: int) -> Predictor:
        return train_predictor(self.robot, seed)

    def cautions(self) -> list[str]:
        # A real robot needs no scene, and may lack its files.
        forgiven = (OSError, ValueError) if self.platform.real_world else ()
        with suppress(*forgiven), blaming(self.code_file()):
            return list(small_markers(self.load_task(), self.staged_profile()))
        return []

    def check_trained_with(self, trained: Self) -> None:
        for key in SCALES:
            theirs, ours = attrgetter(key)(trained.robot), attrgetter(key)(self.robot)
            if abs(theirs - ours) > SCALE_TOLERANCE * theirs:
                raise ValueError(
                    f"the policy was trained with {key} = {theirs:g} and this robot has {ours:g}; "
                    "train a new one with this robot's profile"
                )

    def by_key(self) -> dict[str, Any]:
        keys = {key.removeprefix("robot."): value for key, value in super().by_key().items()}
        world = {"world": self.robot.world.summary} if self.robot.world else {}
        return {key: value for key, value in keys.items() if not key.startswith("world.")} | world

    def _places_of(self, key: str) -> Iterator[str]:
        return self.robot.places_of(key)

    def _changes(self, settings: dict[str, Any], origin: str) -> dict[str, Any]:
        return {"robot": self.robot.updated(settings, origin).overruling_the_world(settings)}

    @model_validator(mode="after")
    def _has_a_sound_time_limit(self) -> Self:
        if "time_limit" in self.tuning:
            self.tuning["time_limit"] = real("time_limit", self.tuning["time_limit"], 1e-6, MAX_TIME_LIMIT)
        return self


def _check_needs(task: type[Task], profile: Profile) -> None:
    senses = profile.senses
    if lacking := [need for need in task.needs if need not in senses]:
        raise ValueError(
            f"{task.__name__} needs {' and '.join(map(repr, lacking))}, which this robot lacks: it has "
            f"{', '.join(sorted(senses)) or 'no senses but its wheels'}. Add it to robot.toml; "
            "or, if the task is your own and can do without, change its needs"
        )
