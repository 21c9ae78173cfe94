"""The [camera] table of a robot profile."""

import math
from typing import Annotated

from pydantic import Field, NonNegativeFloat

from tlrl_embedded.model.quantities import Length, OwnClass, Share
from tlrl_embedded.model.settings import Settings


class Camera(Settings):
    """A level camera on the neck's axis, which is the body's centre."""

    source: int | Annotated[str, Field(min_length=1)] = 0
    """A camera's index or device path, or a video file."""
    eye: OwnClass | None = None
    """On hardware, the user's own Eye in place of our vision."""
    width: int = Field(default=320, ge=64, le=4096)
    height: int = Field(default=240, ge=48, le=4096)
    view_deg: float = Field(default=62.0, ge=10, le=150)
    """The horizontal field of view."""
    centre_x: Share = 0.5
    centre_y: Share = 0.5
    """Where the optical axis meets the frame, as shares of its width and height."""
    aspect: float = Field(default=1.0, ge=0.5, le=2)
    """The vertical focal length over the horizontal one."""
    distortion: tuple[float, float, float, float, float] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """OpenCV's k1, k2, p1, p2 and k3."""
    upside_down: bool = False
    """The lens keys describe frames as they come, before they are turned upright."""
    rate: float = Field(default=30.0, ge=5, le=100)
    """Frames a second, and so the control loop's ticks a second."""
    latency: float = Field(default=0.05, ge=0, le=0.5)
    """From exposure until the frame arrives."""
    elevation: Length = 0.10
    """The lens's height above the floor."""
    noise: NonNegativeFloat = 4.0
    """Standard deviation in grey levels."""

    @property
    def focal(self) -> float:
        """The focal length in image widths."""
        return 0.5 / math.tan(math.radians(self.view_deg) / 2)
