"""The settings of the tasks in which the robot holds a gap to its partner."""

from typing import Self

from pydantic import Field, model_validator

from tlrl_embedded.model.settings import Length, Settings


class Gap(Settings):
    distance: Length = 0.25
    """The gap to hold between the robot and its partner, who counts as being as wide as the robot."""


class Goal(Gap):
    tolerance: Length = 0.05
    hold: float = Field(default=5.0, gt=0, le=3600)
    """Seconds in a row within the tolerance that make a success."""

    @property
    def starting_gaps(self) -> tuple[float, float]:
        """The range of an episode's first gap."""
        return self.distance + 5 * self.tolerance, self.distance + 12.5 * self.tolerance

    @model_validator(mode="after")
    def _keeps_clear(self) -> Self:
        if self.tolerance >= self.distance / 2:
            raise ValueError("tolerance must be less than half the distance")
        return self
