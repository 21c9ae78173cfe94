"""All that decides a run. It is stored in each policy, and written out as config.toml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from tlrl_embedded.model.choices import AGENT_METHODS, DEFAULT_METHOD, TEAM_METHODS, Method, Where
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.pursuit import PursuitSettings
from tlrl_embedded.model.settings import Settings, dotted
from tlrl_embedded.runs.environments.capture import CaptureSettings
from tlrl_embedded.runs.environments.gym_settings import GymSettings
from tlrl_embedded.runs.task_names import DEFAULT_EPISODES, kind_of
from tlrl_embedded.tasks.approach import Approach

MAX_SEEDS = 1000
MAX_EPISODES = 10_000_000
# The field of Config that holds each kind of task's settings.
_GROUPS = {
    "approach": "robot",
    "guidance": "robot",
    "file.py:Class": "robot",
    "capture": "capture",
    "pursuit": "pursuit",
    "gym:ID": "gym",
}


class Tuning(Settings):
    """The keys of `--set` that have no dot. One that is not given keeps its method's or task's default."""

    alpha: float | None = Field(default=None, ge=0, le=1)
    gamma: float | None = Field(default=None, ge=0, le=1)
    epsilon: float | None = Field(default=None, ge=0, le=1)
    optimism: float | None = None
    trace_decay: float | None = Field(default=None, ge=0, le=1)
    prior: float | None = None
    replays: int | None = None
    memory: int | None = None
    time_limit: float | None = Field(default=None, gt=0, le=86_400)

    def for_learner(self) -> dict[str, float]:
        return self.model_dump(exclude={"time_limit"}, exclude_none=True)


class RobotFile(Settings):
    """The robot.toml that a run was given, and the safety limits that it held when it was last read."""

    path: Path
    limits: dict[str, float]


class Config(Settings):
    task: str
    method: Method = DEFAULT_METHOD
    on: Where = "sim"
    episodes: int = Field(default=1, ge=1, le=MAX_EPISODES)
    """Unless given, the task's own default."""
    seed: int = Field(default=0, ge=0, lt=2**62)
    seeds: int = Field(default=1, ge=1, le=MAX_SEEDS)
    tuning: Tuning = Tuning()
    robot: Profile | None = None
    capture: CaptureSettings | None = None
    pursuit: PursuitSettings | None = None
    gym: GymSettings | None = None
    """Of these groups a task has its own, and no other."""
    robot_file: RobotFile | None = None
    limits_set: tuple[str, ...] = ()
    """The safety limits that the user gave, in a file or by `--set`."""
    record: bool | None = None
    record_mb: int | None = Field(default=None, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _with_the_tasks_defaults(cls, values: Any) -> Any:
        if not (isinstance(values, dict) and isinstance(values.get("task"), str)):
            return values
        kind = kind_of(values["task"])
        group = _GROUPS[kind]
        defaults = DEFAULT_EPISODES[kind]
        episodes = (
            defaults.efficient if values.get("method", DEFAULT_METHOD) == "efficient" else defaults.train
        )
        return {"episodes": episodes, **values, group: values.get(group) or {}}

    @model_validator(mode="after")
    def _fits_the_task(self) -> Self:
        for group in set(_GROUPS.values()) - {_GROUPS[kind_of(self.task)]}:
            if getattr(self, group) is not None:
                raise ValueError(f"{self.task} has no {group} settings")
        if self.robot is None and self.on != "sim":
            raise ValueError(f"{self.task} has no robot, so it cannot run --on {self.on}")
        if self.robot is None and self.tuning.time_limit is not None:
            raise ValueError(f"{self.task} has no robot, and so no time_limit")
        methods = AGENT_METHODS if self.pursuit is None else TEAM_METHODS
        if self.method not in methods:
            raise ValueError(f"{self.task} has no method {self.method}; choose from {', '.join(methods)}")
        return self

    @model_validator(mode="after")
    def _approach_can_succeed(self) -> Self:
        if self.task != "approach" or self.robot is None:
            return self
        goal = self.robot.approach
        if goal.distance - goal.tolerance <= self.robot.safety.stop_distance:
            raise ValueError("approach.distance, less its tolerance, must be more than safety.stop_distance")
        # A time limit that was cut short for a trial is no mistake.
        if goal.hold >= max(self.tuning.time_limit or 0.0, Approach.time_limit):
            raise ValueError(f"approach.hold of {goal.hold:g} s needs a longer episode; --set time_limit")
        return self

    @property
    def learns(self) -> bool:
        return self.method not in ("random", "scripted")

    @property
    def seed_range(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    @property
    def records(self) -> bool:
        return self.on == "hardware" if self.record is None else self.record

    def by_key(self) -> dict[str, Any]:
        """Each setting that has a value, by its key in `--set`, which stays when settings are regrouped."""
        values = dotted(self.model_dump(mode="json", include={"tuning", *_GROUPS.values()}))
        return {key.removeprefix("tuning.").removeprefix("robot."): value for key, value in values.items()}

    def with_settings(self, settings: Mapping[str, Any], origin: str = "--set") -> Self:
        """Apply `--set`: a dotted key belongs to the task's group, and any other to the tuning."""
        group = _GROUPS[kind_of(self.task)]
        for key in settings.keys() - Tuning.model_fields.keys():
            prefix = "" if self.robot else f"{group}."
            if places := [
                repr(prefix + path) for path in getattr(self, group).places_of(key) if prefix or "." in path
            ]:
                raise ValueError(f"--set: unknown key {key!r} (did you mean {' or '.join(places)}?)")
        changes = {
            "tuning": self.tuning.updated({k: v for k, v in settings.items() if "." not in k}, "--set")
        }
        grouped = {k: v for k, v in settings.items() if "." in k}
        if self.robot is not None:
            return self.updated({**changes, "robot": self.robot.updated(grouped, origin)}, origin)
        for key in grouped:
            if not key.startswith(f"{group}."):
                raise ValueError(f"--set: {self.task} has no {key}; its keys begin with `{group}.`")
        return self.updated(changes | grouped, origin)
