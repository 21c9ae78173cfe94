"""All that decides a run. It is stored in each policy, and written out as config.toml."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field

from tlrl_embedded.model.choices import DEFAULT_METHOD, Method, Where
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.settings import Settings

MAX_SEEDS = 1000
MAX_EPISODES = 10_000_000


class Tuning(Settings):
    """The keys of `--set` that have no dot. One that is not given keeps its method's or task's default."""

    alpha: float | None = Field(default=None, ge=0, le=1)
    gamma: float | None = Field(default=None, ge=0, le=1)
    epsilon: float | None = Field(default=None, ge=0, le=1)
    optimism: float | None = None
    time_limit: float | None = Field(default=None, gt=0, le=86_400)

    def for_learner(self) -> dict[str, float]:
        return self.model_dump(exclude={"time_limit"}, exclude_none=True)


class Config(Settings):
    task: str
    method: Method = DEFAULT_METHOD
    on: Where = "sim"
    episodes: int = Field(default=2000, ge=1, le=MAX_EPISODES)
    seed: int = Field(default=0, ge=0, lt=2**62)
    seeds: int = Field(default=1, ge=1, le=MAX_SEEDS)
    tuning: Tuning = Tuning()
    robot: Profile = Profile()

    @property
    def learns(self) -> bool:
        return self.method not in ("random", "scripted")

    @property
    def seed_range(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Apply `--set`: a dotted key belongs to the robot profile, and any other to the tuning."""
        tuning = self.tuning.updated({k: v for k, v in settings.items() if "." not in k}, "--set")
        robot = self.robot.updated({k: v for k, v in settings.items() if "." in k}, "--set")
        return self.model_copy(update={"tuning": tuning, "robot": robot})
