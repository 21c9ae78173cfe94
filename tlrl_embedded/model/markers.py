"""The markers: their names, which colour goes where, and the profile's tables that describe them."""

from typing import Annotated, ClassVar

from pydantic import Field

from tlrl_embedded.model.settings import Hue, Length, Settings, Share

PARTNER, CAGE = OBJECTS = "agent", "cage"
"""What the built-in eyes call the collar's wearer, and the place that the posts mark."""

COLLAR = ("red", "yellow", "green", "blue")
"""Four equal quadrants, anticlockwise from above, the first starting at the follower's heading."""

POSTS = (
    ("magenta", "cyan"),
    ("magenta", "cyan", "magenta"),
    ("cyan", "magenta"),
)
"""The left, middle and right post as seen from inside the arena: bands of equal height, bottom first."""


Gain = Annotated[float, Field(ge=0.25, le=4)]


class Collar(Settings):
    """The follower's marker: a cylinder in four upright colour bands, on top of its body."""

    least_pixels: ClassVar[tuple[float, float]] = 5.0, 5.8
    """The width and height, in a frame 320 wide, below which vision loses it."""

    diameter: Length = 0.07
    bottom: Length = 0.06
    height: Length = 0.04


class Posts(Settings):
    """Three cylinders on the wall behind the cage: one at each corner and one in the middle."""

    least_pixels: ClassVar[tuple[float, float]] = 4.05, 7.7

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
