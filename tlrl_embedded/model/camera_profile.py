"""The [camera] table of a robot profile."""

import math
from typing import Annotated, NamedTuple, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator

from tlrl_embedded.model.markers import OBJECTS, Collar, Posts
from tlrl_embedded.model.settings import Length, NonNegative, OwnClass, Positive, Settings, Share

PI_CAMERA = "picamera2"
MAX_SMEAR = 1 / 40
"""Image widths that the picture may move in one exposure, with the markers still read at a metre."""
MAX_DISTORTION = 10_000
Term = Annotated[float, Field(ge=-MAX_DISTORTION, le=MAX_DISTORTION)]
Side = Annotated[int, Field(ge=48, le=8192)]


class EyeRow(NamedTuple):
    detector: str
    """A class like `vision.detector.Detector`, imported when it is first used."""
    objects: tuple[str, ...]
    """The names in its sightings."""


EYES = {"markers": EyeRow("tlrl_embedded.vision.detector:Detector", OBJECTS)}
DEFAULT_EYE = "markers"


class Camera(Settings):
    """A level camera on the neck's axis, which is the body's centre."""

    present: bool = True
    """A robot without a camera sees nothing, and its loop still ticks at `rate`."""
    source: int | Annotated[str, Field(min_length=1)] = 0
    """A camera's index or device path, "picamera2", or a video file."""
    eye: OwnClass | None = None
    """One of EYES; or, on hardware, the user's own Eye in place of our vision."""
    width: int = Field(default=320, ge=64, le=4096)
    height: int = Field(default=240, ge=48, le=4096)
    view_deg: float = Field(default=62.0, ge=10, le=150)
    """The horizontal field of view."""
    centre_x: Share = 0.5
    centre_y: Share = 0.5
    """Where the optical axis meets the frame, as shares of its width and height."""
    aspect: float = Field(default=1.0, ge=0.5, le=2)
    """The vertical focal length over the horizontal one."""
    distortion: tuple[Term, Term, Term, Term, Term] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """OpenCV's k1, k2, p1, p2 and k3."""
    calibrated_size: tuple[Side, Side] | None = None
    """The frame size at which the lens keys were measured. Another mode may crop the sensor."""
    exposure: float | None = Field(default=None, gt=0, le=0.2)
    gain: NonNegative | None = None
    """In the camera's own units."""
    colour_gains: tuple[Positive, Positive] | None = None
    """A Pi camera's white balance: red and blue."""
    colour_temperature: int | None = Field(default=None, ge=1000, le=20000)
    """A USB camera's white balance, in kelvins. Of these four, what is unset is left to the camera."""
    upside_down: bool = False
    """The lens keys describe frames as they come, before they are turned upright."""
    rate: float = Field(default=30.0, ge=5, le=100)
    """Frames a second, and so the control loop's ticks a second."""
    latency: float = Field(default=0.05, ge=0, le=0.5)
    """From exposure until the frame arrives."""
    elevation: Length = 0.10
    """The lens's height above the floor."""
    noise: NonNegative = 4.0
    """Standard deviation in grey levels."""

    @field_validator("eye", mode="wrap")
    @classmethod
    def _built_in_or_a_class(cls, name: object, as_class: ValidatorFunctionWrapHandler) -> object:
        return name if isinstance(name, str) and name in EYES else as_class(name)

    @property
    def own_eye(self) -> str | None:
        """The user's class, if `eye` names one."""
        return None if self.eye in EYES or not self.present else self.eye

    @property
    def built_in_eye(self) -> EyeRow:
        """The one that `eye` names. The default stands in for a user's own wherever that cannot run."""
        return EYES.get(self.eye or DEFAULT_EYE, EYES[DEFAULT_EYE])

    @property
    def focal(self) -> float:
        """The focal length in image widths."""
        return 0.5 / math.tan(math.radians(self.view_deg) / 2)

    def sight(self, marker: Collar | Posts) -> float:
        """How far ahead our vision finds the marker in half of the frames. Another eye has no known limit."""
        if self.built_in_eye is not EYES[DEFAULT_EYE]:
            return math.inf
        # The colour scan's `blur` grows with the frame, so a finer one shows nothing farther off.
        coarseness = max((self.width + 80) // 160, 2) / 2
        width, height = marker.least_pixels
        return self.focal * self.width / coarseness * min(marker.diameter / width, marker.height / height)

    @property
    def pan_rate(self) -> float:
        """The fastest turn at which it still sees, in radians a second. Infinite if no exposure is set."""
        return MAX_SMEAR / self.focal / self.exposure if self.exposure else math.inf

    def unlocked(self) -> Self:
        """With exposure and white balance left to the camera."""
        return self.model_copy(
            update=dict.fromkeys(("exposure", "gain", "colour_gains", "colour_temperature"))
        )

    def check_shape(self, width: int, height: int, what: str) -> None:
        """A calibration scales to frames of its own shape. Another shape is another part of the sensor."""
        if self.calibrated_size and not same_shape((width, height), self.calibrated_size):
            raise ValueError(
                "{} is {}x{}, but the camera was calibrated at {}x{}: use frames of that shape, "
                "or run `tlrl-calibrate camera` again".format(what, width, height, *self.calibrated_size)
            )


def same_shape(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return math.isclose(one[0] * other[1], one[1] * other[0], rel_tol=0.015)
