"""Where an upright cylinder of known size stands, from its outline in the picture."""

import math
from dataclasses import dataclass

from tlrl_embedded.model.geometry import image_x
from tlrl_embedded.model.values import Detection
from tlrl_embedded.vision.picture import Picture

MIN_PIXELS = 4
"""Nothing narrower or shorter is taken for a marker."""
SIZE_TOLERANCE = 0.15
TILT_TOLERANCE = 0.1
"""Radians by which the camera may be off level."""


def agrees(pixels: float, expected: float) -> bool:
    return abs(pixels - expected) <= SIZE_TOLERANCE * expected + 1


@dataclass(slots=True)
class Fix:
    bearing: float
    distance: float
    scale: float
    """Pixels a metre of height, in the column that was measured."""

    def detection(self, picture: Picture, rotation: float | None = None) -> Detection:
        return Detection(image_x(self.bearing, picture.focal / picture.width), self.distance, rotation)


@dataclass(frozen=True)
class Cylinder:
    radius: float
    height: float
    rise: float
    """Its lower edge's height above the lens."""

    def locate(
        self,
        picture: Picture,
        left: float,
        right: float,
        column: int,
        top: float | None,
        bottom: float | None,
    ) -> Fix | None:
        """None if the outline is not this cylinder's.

        `top` and `bottom` are its ends in `column`, or None where they are out of the frame.
        """
        if right - left < MIN_PIXELS:
            return None
        left_bearing, right_bearing = picture.bearing(left), picture.bearing(right)
        bearing, ray = (left_bearing + right_bearing) / 2, picture.bearing(column + 0.5)
        distance = self.radius / math.sin((left_bearing - right_bearing) / 2)
        aside = distance * math.sin(ray - bearing)
        reach = distance * math.cos(ray - bearing) - self._half_chord(aside)
        scale = picture.focal / (reach * math.cos(ray))
        if top is None or bottom is None:
            return Fix(bearing, distance, scale) if self._runs_off(picture, scale, top, bottom) else None

        # The height gives the better distance: slivers of another band and the neck's motion smear the sides.
        measured = (bottom - top) / self.height
        if bottom - top < MIN_PIXELS or not agrees(right - left, (right - left) * measured / scale):
            return None
        reach *= scale / measured
        distance = reach * math.cos(ray - bearing) + self._half_chord(reach * math.sin(ray - bearing))
        return Fix(bearing, distance, measured)

    def _half_chord(self, aside: float) -> float:
        return math.sqrt(max(self.radius**2 - aside**2, 0.0))

    def _runs_off(self, picture: Picture, scale: float, top: float | None, bottom: float | None) -> bool:
        """With an end out of the frame, the other must be where the mounting heights put it."""
        expected_bottom = picture.height / 2 - self.rise * scale
        if top is not None:
            error, shown = top - (expected_bottom - self.height * scale), picture.height - top
        elif bottom is not None:
            error, shown = bottom - expected_bottom, bottom
        else:
            return False
        fits = shown <= self.height * scale or agrees(shown, self.height * scale)
        return fits and abs(error) <= TILT_TOLERANCE * picture.focal
