"""The tables of a robot profile that describe the approach task and its simulated partner."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tlrl_embedded.model.quantities import Length
from tlrl_embedded.model.settings import Settings

PartnerKind = Literal["still", "weaving", "shy", "wary", "recorded"]


class Goal(Settings):
    distance: Length = 0.25
    """The gap to hold between the robot and its partner, who counts as being as wide as the robot."""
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


class Partner(Settings):
    kind: PartnerKind = "weaving"
    pace: float = Field(default=0.6, ge=0, le=2)
    """Its walking speed, as a share of the robot's cruise speed."""
    walks: (
        Annotated[str, Field(min_length=1), AfterValidator(lambda name: str(Path(name).absolute()))] | None
    ) = None
    """The file that a recorded partner replays. Only a simulated episode reads it."""

    @model_validator(mode="after")
    def _has_its_walks(self) -> Self:
        if self.kind == "recorded" and self.walks is None:
            raise ValueError("a recorded partner needs partner.walks, the file to replay")
        return self
