"""The tables of a profile that describe the world: the arena, its markers, and who else is in it."""

from collections.abc import Container
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tlrl_embedded.model.layout import Cage, Layout, Pace, Partner, PartnerKind
from tlrl_embedded.model.markers import Collar, Posts
from tlrl_embedded.model.settings import Bearing, Length, NonNegative, Positive, Settings


class Arena(Settings):
    """A walled square. The cage is a patch of floor at the middle of one wall."""

    size: Positive = Field(default=1.2, le=100)
    wall_height: Positive = 0.08
    cage_width: Positive = 0.4
    cage_depth: Positive = 0.18


@lru_cache
def _layout_of(size: float, wall_height: float) -> Layout:
    partner = Partner(at=(0.0, 0.0), within=size / 12)
    return Layout.model_construct(
        size=(size, size), wall_height=wall_height, cage=Cage(at=(0.0, size / 2)), partner=(partner,)
    )


class FollowerSettings(Settings):
    speed: NonNegative = 0.08
    instruction_distance: Length = 0.15
    """The gap between the bodies within which it takes the guide's instruction."""
    push: NonNegative = 2.0
    """The instruction's strength, where the pull to the centre is at most 1. Less is harder."""
    avoid_distance: NonNegative = 0.05
    """The IR range at which avoidance overrides the force field."""
    veer_deg: Bearing = 0.0
    """How far to the left of straight away from the guide it goes when instructed."""


class PartnerSettings(Settings):
    kind: PartnerKind = "weaving"
    pace: Pace = 0.6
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


class MujocoSettings(Settings):
    """The light and the markers' inks on the `mujoco` platform."""

    light: Literal["even", "side"] = "even"
    """From all round and overhead, or from one low lamp at the side."""
    inks: Literal["pure", "printed"] = "pure"
    """The hues of the [colours] table at full saturation, or a printer's duller ones."""


class WorldProfile(Settings):
    arena: Arena = Arena()
    collar: Collar = Collar()
    posts: Posts = Posts()
    follower: FollowerSettings = FollowerSettings()
    partner: PartnerSettings = PartnerSettings()
    mujoco: MujocoSettings = MujocoSettings()
    world: Layout | None = None
    """From the file that `world=` names. It takes the place of the arena's square."""

    @property
    def layout(self) -> Layout:
        return self.world or _layout_of(self.arena.size, self.arena.wall_height)

    def overruling_the_world(self, keys: Container[str]) -> Self:
        """Those of the keys that are [partner]'s replace what the world gives its first partner."""
        names = [name for name in ("kind", "pace") if f"partner.{name}" in keys]
        if not (names and self.world and self.world.partner):
            return self
        first, *others = self.world.partner
        first = first.model_copy(update={name: getattr(self.partner, name) for name in names})
        return self.replaced("world.partner", (first, *others))

    @model_validator(mode="after")
    def _has_walks_to_replay(self) -> Self:
        if self.partner.walks is None and any(each.kind == "recorded" for each in self.layout.partner):
            raise ValueError("a recorded partner needs partner.walks, the file to replay")
        return self

    @model_validator(mode="after")
    def _cage_fits(self) -> Self:
        if self.arena.cage_width > self.arena.size or self.arena.cage_depth > self.arena.size / 3:
            raise ValueError("the cage must fit along one wall, and reach at most a third into the arena")
        return self
