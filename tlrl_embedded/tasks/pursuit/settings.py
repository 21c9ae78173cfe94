"""The pursuit task's grid, moves and settings. A cell's number is `y * size + x`; y counts downwards."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from tlrl_embedded.model.settings import Settings

MOVES = ("up", "down", "left", "right", "stay")
SHIFTS = ((0, -1), (0, 1), (-1, 0), (1, 0), (0, 0))
SAFE_REWARD = 100.0


def destinations(size: int) -> NDArray[np.int32]:
    """By cell and move, where the move leads. One that would leave the grid leads nowhere new."""
    y, x = np.divmod(np.arange(size * size), size)
    cells = [np.clip(y + dy, 0, size - 1) * size + np.clip(x + dx, 0, size - 1) for dx, dy in SHIFTS]
    return np.stack(cells, axis=1).astype(np.int32)


class PursuitSettings(Settings):
    """The keys of `--set pursuit.KEY`. docs/pursuit.md explains each."""

    size: int = Field(default=7, ge=2, le=200)
    hunters: int = Field(default=4, ge=1, le=32)
    targets: int = Field(default=2, ge=1, le=64)
    rewards: tuple[Annotated[float, Field(ge=-1e9, le=1e9)], ...] | None = None
    """One for each target. Unless given, the first is worth 100 and the others nothing."""
    max_steps: int = Field(default=10_000, ge=1, le=100_000)

    forgetting: float = Field(default=0.5, gt=0, le=1)
    """What is left of a capture's credit one step earlier."""
    distance_discount: float | None = Field(default=None, ge=1, le=10)
    """Divides a goal's value once for each cell of distance. Unless given, the method's own."""
    sidestep: bool | None = None
    """Whether a blocked move gives way to a random one. Unless given, only when rules choose the moves."""
    atfield: Literal["at-capture", "each-step", "on-reward"] = "at-capture"
    near: float = Field(default=2, ge=0)
    far: float = Field(default=5, ge=0)
    distance: Literal["euclidean", "manhattan"] = "euclidean"
    credited_targets: Literal["captured", "all"] = "captured"
    credited_hunters: Literal["all", "adjacent"] = "all"
    teacher_trials: int = Field(default=20_000, ge=1, le=1_000_000)
    """How long the hmrl team learns from which hmrl-rules takes its rules."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.hunters + self.targets > self.size**2:
            raise ValueError(
                f"{self.hunters} hunters and {self.targets} targets do not fit a grid of size {self.size}"
            )
        if self.rewards is not None and len(self.rewards) != self.targets:
            raise ValueError(f"rewards must list one for each of the {self.targets} targets")
        if max(self.target_rewards) <= 0:
            raise ValueError("one of the rewards must be more than 0, or no capture is worth making")
        if self.near > self.far:
            raise ValueError(f"near ({self.near:g}) cannot be more than far ({self.far:g})")
        return self

    @property
    def board(self) -> tuple[int, int, int]:
        """What decides the shape of a team's tables."""
        return self.size, self.hunters, self.targets

    @property
    def target_rewards(self) -> tuple[float, ...]:
        return self.rewards or (SAFE_REWARD, *[0.0] * (self.targets - 1))
