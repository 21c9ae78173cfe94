"""All that decides a run: its robot and world, its task and its method. Each task has a subclass."""

import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field, model_validator

from tlrl_embedded.learning.episodes import Environment, Player
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.methods import Method, Trainable
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.errors import hint
from tlrl_embedded.model.settings import Settings, dotted
from tlrl_embedded.platforms import PLATFORMS, SIMULATOR, PlatformRow
from tlrl_embedded.platforms.base import USUAL, RunOptions
from tlrl_embedded.rules.distilling import EVALUATIONS_A_ROUND, Distiller, Progress
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.tasks import DEFAULT_METHOD, METHODS, ROBOT_METHODS, TASKS
from tlrl_embedded.tasks.profile_file import FullProfile

MAX_SEEDS = 1000
MAX_EPISODES = 10_000_000


class Episodes(NamedTuple):
    """How long a task's runs are by default."""

    few: int
    """To train a sample-efficient method."""
    many: int
    """To train any other."""
    evaluation: int


class RobotFile(Settings):
    """The robot.toml that a run was given, and the safety limits that it held when it was last read."""

    path: Path
    limits: dict[str, float]


class Config(Settings):
    """It is stored in each policy, and written out as config.toml. Make one with `parse_config`."""

    table: ClassVar[str]
    """The field that holds the task's settings."""
    kept_settings: ClassVar[tuple[str, ...]] = ()
    """Those of them that shape a learner's tables, and so cannot change once it is trained."""
    own_keys: ClassVar[tuple[str, ...]] = ()
    """The keys of `tuning` that are the task's, and not the method's."""
    default_episodes: ClassVar[Episodes]
    default_method: ClassVar[str] = DEFAULT_METHOD
    methods: ClassVar[tuple[str, ...]] = tuple(METHODS)
    hierarchical: ClassVar[bool] = False
    """Whether rules replace only the lower layer of a policy, and so need its upper one."""

    task: str
    method: str = ""
    on: str = SIMULATOR
    episodes: int = Field(default=1, ge=1, le=MAX_EPISODES)
    seed: int = Field(default=0, ge=0, lt=2**62)
    seeds: int = Field(default=1, ge=1, le=MAX_SEEDS)
    tuning: dict[str, Any] = Field(default_factory=dict)
    """The settings whose keys have no dot. One that is not given keeps its method's or task's default."""
    robot: FullProfile | None = None
    robot_file: RobotFile | None = None
    limits_set: tuple[str, ...] = ()
    """The safety limits that the user gave, in a file or as a setting."""
    record: bool | None = None
    record_mb: int | None = Field(default=None, ge=1)

    @abstractmethod
    def open(
        self, predictor: Predictor | None, options: RunOptions = USUAL
    ) -> AbstractContextManager[Environment]:
        """Runs any code that the config names, so a policy's config must pass through `configure` first."""

    def method_named(self, name: str) -> Method:
        method: Method = resolve_name((METHODS | ROBOT_METHODS)[name])(name)
        return method

    def new_predictor(self, seed: int) -> Predictor | None:
        return None

    def cautions(self) -> list[str]:
        """What a user should know before training: why it may go badly. The task has been opened."""
        return []

    def code_file(self) -> Path | None:
        """The user's file that defines the task, if there is one. The task has been opened."""
        return None

    def naming(self, task: str | type) -> Self:
        """The same run, with its task as the user has named it this time. A file may have moved."""
        name = name_of(task)
        if not same_task(name, self.task):
            raise ValueError(f"the policy has task {self.task!r}, which cannot become {name!r}")
        return self.model_copy(update={"task": name})

    def check_trained_with(self, trained: Self) -> None:
        """Refuses settings under which a learner trained with those would misread its observations."""
        for key in (f"{self.table}.{name}" for name in self.kept_settings):
            if (theirs := attrgetter(key)(trained)) != attrgetter(key)(self):
                raise ValueError(
                    f"a policy keeps the {key} that it was trained with, {theirs!r:.80}; train a new one"
                )

    def distil(
        self, environment: Environment, player: Player, most_rules: int, progress: Progress
    ) -> tuple[RuleList, float]:
        """Rules that do as the player does, and the share of decisions in which the two agree."""
        distiller = Distiller(environment, player, self.seed)
        rules = distiller.distil(most_rules, EVALUATIONS_A_ROUND * self.default_episodes.evaluation, progress)
        return rules, distiller.agreement(rules, self.episodes)

    def obey(self, rules: RuleList, learner: Trainable | None) -> Player:
        """A player that follows the rules. It is given a learner only if the task is `hierarchical`."""
        return FixedAgent(rules.act)

    @property
    def task_as_given(self) -> str | type:
        return self.task

    @property
    def chosen_method(self) -> Method:
        return self.method_named(self.method)

    @property
    def method_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.tuning.items() if key not in self.own_keys}

    @property
    def platform(self) -> PlatformRow:
        return PLATFORMS[self.on]

    @property
    def seed_range(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    @property
    def records(self) -> bool:
        return self.platform.real_world if self.record is None else self.record

    def simulated(self) -> Self:
        return self.model_copy(update={"on": SIMULATOR})

    def for_method(self, method: str) -> Self:
        """The same task as another method would meet it, with that method's defaults."""
        own = {key: value for key, value in self.tuning.items() if key in self.own_keys}
        return self.model_copy(update={"method": method, "tuning": own})

    def for_seed(self, seed: int) -> Self:
        return self.model_copy(update={"seed": seed, "seeds": 1})

    def by_key(self) -> dict[str, Any]:
        """Each setting that has a value, by the key that users give it."""
        return self.tuning | dotted(self.model_dump(mode="json", include={self.table}))

    def with_settings(self, settings: Mapping[str, Any], origin: str = "`settings=`") -> Self:
        """A dotted key belongs to the task's table, and any other to the tuning."""
        tuning = {key: value for key, value in settings.items() if "." not in key}
        for key in tuning.keys() - self._owners().keys() - set(self.own_keys):
            places = " or ".join(repr(place) for place in self._places_of(key) if "." in place)
            advice = f"did you mean {places}?" if places else hint(key, [*self._owners(), *self.own_keys])
            raise ValueError(f"{origin}: unknown key {key!r:.80} ({advice})")
        changes = self._changes({key: value for key, value in settings.items() if "." in key}, origin)
        return self.updated({"tuning": self.tuning | tuning, **changes}, origin)

    def _places_of(self, key: str) -> Iterator[str]:
        return (f"{self.table}.{place}" for place in getattr(self, self.table).places_of(key))

    def _changes(self, settings: dict[str, Any], origin: str) -> dict[str, Any]:
        """Dotted settings as paths from the config."""
        for key in settings:
            if not key.startswith(f"{self.table}."):
                raise ValueError(f"{origin}: {self.task} has no {key}; its keys begin with `{self.table}.`")
        return settings

    def _owners(self) -> dict[str, list[str]]:
        """The methods that have each setting."""
        owners: dict[str, list[str]] = {}
        for name in self.methods:
            for key in self.method_named(name).settings.model_fields:
                owners.setdefault(key, []).append(name)
        return owners

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: Any) -> Any:
        """A policy of version 1 lists every task's table and every method's keys, most of them as None."""
        if not isinstance(values, dict):
            return values
        given = {key: value for key, value in values.items() if value is not None}
        if isinstance(given.get("tuning"), dict):
            given["tuning"] = {key: value for key, value in given["tuning"].items() if value is not None}
        return {"method": cls.default_method, **given}

    @model_validator(mode="after")
    def _fits_the_task(self) -> Self:
        if self.on not in PLATFORMS:
            raise ValueError(f"there is no platform {self.on!r:.80}; {hint(self.on, PLATFORMS)}")
        if self.robot is not None and self.table != "robot":
            raise ValueError(f"{self.task} has no robot settings")
        if self.robot is None and self.on != SIMULATOR:
            raise ValueError(f'{self.task} has no robot, so it cannot run `on="{self.on}"`')
        if self.method not in self.methods:
            raise ValueError(
                f"{self.task} has no method {self.method!r:.80}; {hint(self.method, self.methods)}"
            )
        known = self.chosen_method.settings
        for key in self.method_settings.keys() - known.model_fields.keys():
            owners = " and ".join(self._owners().get(key, ["no method"]))
            has = ", ".join(known.model_fields) or "none, since it does not learn"
            raise ValueError(f"{key} is a setting of {owners}; {self.method} has {has}")
        self.tuning.update(known.parse(self.method_settings, self.method).model_dump(exclude_none=True))
        return self


def parse_config(values: Mapping[str, Any], origin: str) -> Config:
    """The config of the task that `values` name. Unless they say, it runs for the task's own episodes."""
    task = values.get("task") if isinstance(values, Mapping) else None
    if not isinstance(task, str | type):
        raise ValueError(f"{origin}: the task must be a name or a Task class, not {task!r:.80}")
    try:
        kind: type[Config] = resolve_name(TASKS[kind_of(name_of(task))])
    except ValueError as error:
        raise ValueError(f"{origin}: {error}") from None
    config = kind.parse({**values, "task": name_of(task)}, origin).naming(task)
    if values.get("episodes") is not None:
        return config
    few, many, _ = config.default_episodes
    return config.model_copy(update={"episodes": few if config.chosen_method.sample_efficient else many})


def name_of(task: str | type) -> str:
    """A class is named as the command line would name it."""
    if isinstance(task, str):
        return task
    file = getattr(sys.modules.get(task.__module__), "__file__", None) or ""
    return f"{file if file.endswith('.py') else '__main__.py'}:{task.__name__}"


def kind_of(task: str) -> str:
    """Its key in TASKS."""
    if (prefixed := f"{task.partition(':')[0]}:ID") in TASKS and ":" in task:
        return prefixed
    if task.rpartition(":")[0].endswith(".py"):
        return "file.py:Class"
    if task.endswith(".py"):
        raise ValueError(f"name the class too, as {task}:Class")
    if task not in TASKS:
        raise ValueError(f"there is no task {task!r:.80}; {hint(task, TASKS)}")
    return task


def names_code(task: str) -> bool:
    """Whether opening it would import a file or a module of the name's choosing."""
    return task.count(":") > kind_of(task).endswith(":ID")


def same_task(one: str, other: str) -> bool:
    return kind_of(one) == kind_of(other) and one.rpartition(":")[2] == other.rpartition(":")[2]
