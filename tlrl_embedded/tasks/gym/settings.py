"""The keys of `gym.KEY`."""

from pydantic import Field

from tlrl_embedded.model.settings import Settings


class GymSettings(Settings):
    ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """By axis name. An axis that is left out gets its declared range, or an estimate."""
    levels: int = Field(default=3, ge=2, le=4096)
    """How many values each dimension of a continuous action can take, evenly spread between its bounds."""
    max_steps: int | None = Field(default=None, ge=1, le=10_000_000)
    threshold: float | None = None
    """The return that counts as success."""
