"""Finds the follower by its four-colour collar."""

import math
from itertools import pairwise

import cv2
import numpy as np

from tlrl_embedded.model.geometry import clamp, wrap
from tlrl_embedded.model.markers import COLLAR
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection
from tlrl_embedded.vision.colours import LABELS
from tlrl_embedded.vision.cylinder import MIN_PIXELS, Cylinder, Fix
from tlrl_embedded.vision.picture import Band, Line, Picture, patches

QUADRANTS = [LABELS[name] for name in COLLAR]
ANY_QUADRANT = sum(QUADRANTS)
QUARTER = math.pi / 2
SEAM_TOLERANCE = math.radians(25)

# From outside, anticlockwise runs left to right, so each colour has a fixed neighbour on its right.
NEXT = np.zeros(256, np.uint8)
NEXT[QUADRANTS] = np.roll(QUADRANTS, -1)


def _quadrants(picture: Picture, row: Line, x: int) -> list[Band]:
    """The bands through `x`, if they are two or three neighbouring quadrants."""
    bands = row.bands(ANY_QUADRANT, x)
    # On the outline, a pixel that is part background can take any hue.
    if len(bands) > 2 and bands[0].size < picture.blur and NEXT[bands[0].label] != bands[1].label:
        del bands[0]
    if len(bands) > 2 and bands[-1].size < picture.blur and NEXT[bands[-2].label] != bands[-1].label:
        del bands[-1]
    in_order = all(NEXT[a.label] == b.label for a, b in pairwise(bands))
    return bands if in_order and 2 <= len(bands) <= 3 else []


class CollarFinder:
    def __init__(self, profile: Profile) -> None:
        collar = profile.collar
        self._shape = Cylinder(collar.diameter / 2, collar.height, collar.bottom - profile.camera.elevation)

    def find(self, picture: Picture) -> Detection | None:
        """The nearest collar. Only seams between neighbouring colours are tried, which skips most clutter."""
        step, rows = picture.blur + 1, picture.labels[::2]
        seams = np.bitwise_and(cv2.LUT(rows, NEXT)[:, :-step], rows[:, step:])
        found: list[Detection] = []
        done: list[range] = []
        for left, top, width, height in patches(seams):
            x, y = left + (width + step) // 2, 2 * top + height - 1
            if 2 * height >= MIN_PIXELS and not any(x in span for span in done):
                bands = _quadrants(picture, picture.row(slice(y, y + 1)), x)
                if bands and (collar := self._read(picture, max(bands, key=lambda band: band.size), y)):
                    found.append(collar)
                    done.append(range(bands[0].start, bands[-1].end))
        return min(found, key=lambda collar: collar.distance, default=None)

    def _read(self, picture: Picture, widest: Band, y: int) -> Detection | None:
        column = picture.column(widest.core)
        upright = column.bands(widest.label, y)
        if not upright:
            return None
        # Measure across the middle: near its rim, perspective narrows the collar.
        row = picture.row(upright[0].core)
        bands = _quadrants(picture, row, widest.middle)
        broad = [band for band in bands if band.size > picture.blur]
        if not broad or not all(picture.filled(band.label, upright[0], band) for band in broad):
            return None
        left, right = row.start(bands[0]), row.end(bands[-1])
        if left is None or right is None:
            return None
        top, bottom = column.start(upright[0]), column.end(upright[0])
        fix = self._shape.locate(picture, left, right, widest.middle, top, bottom)
        if fix is None:
            return None

        turns = [self._turn(fix, picture.bearing(row.seam(a, b))) for a, b in pairwise(bands)]
        # The seam that faces the camera most squarely moves most in the image as the collar turns.
        turn, band = min(zip(turns, bands[1:], strict=True), key=lambda seam: abs(seam[0]))
        if abs(turn) > QUARTER / 2 + SEAM_TOLERANCE:
            return None
        if len(turns) == 2 and turns[1] - turns[0] < QUARTER - SEAM_TOLERANCE:
            return None
        return fix.detection(picture, wrap(turn + math.pi - QUADRANTS.index(band.label) * QUARTER))

    def _turn(self, fix: Fix, bearing: float) -> float:
        """How far anticlockwise round the collar, from its nearest point, the ray at `bearing` lands."""
        off_axis = fix.bearing - bearing
        return math.asin(clamp(fix.distance * math.sin(off_axis) / self._shape.radius, 1.0)) - off_axis
