"""The tables of a robot profile that describe the markers."""

from typing import Annotated

from pydantic import Field

from tlrl_embedded.model.quantities import Hue, Length, Share
from tlrl_embedded.model.settings import Settings

Gain = Annotated[float, Field(ge=0.25, le=4)]


class Collar(Settings):
    """The follower's marker: a cylinder in four upright colour bands, on top of its body."""

    diameter: Length = 0.07
    bottom: Length = 0.06
    height: Length = 0.04


class Posts(Settings):
    """Three cylinders on the wall behind the cage: one at each corner and one in the middle."""

    diameter: Length = 0.04
    bottom: Length = 0.11
    """Where the coloured part starts. Above the lens and the collar, the follower cannot hide it."""
    height: Length = 0.08


class Colours(Settings):
    """The markers' hues in degrees, and how far a pixel may stray from one."""

    red: Hue = 0.0
    yellow: Hue = 55.0
    green: Hue = 125.0
    cyan: Hue = 182.0
    blue: Hue = 232.0
    magenta: Hue = 305.0
    tolerance_deg: float = Field(default=22.0, gt=0, le=60)
    min_saturation: Share = 0.4
    min_value: Share = 0.18
    white_balance: tuple[Gain, Gain, Gain] = (1.0, 1.0, 1.0)
    """Gains of red, green and blue, applied before a pixel is classified."""
