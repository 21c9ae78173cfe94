"""Where an upright cylinder of known size stands, from its outline. An edge out of the frame is NaN."""

import math

from tlrl_embedded._core.colour_line import Band, Line
from tlrl_embedded._core.colour_scan import ColourScan
from tlrl_embedded.model.geometry import clamp, image_x, length
from tlrl_embedded.vision.lens import Lens

MIN_WIDTH, MIN_HEIGHT, SMALL = 2.0, 2.9, 4.5
"""In multiples of the scan's `blur`. Less is no marker, and a small one needs more proof."""
SIZE_TOLERANCE = 0.12
TILT_TOLERANCE = 0.1
"""Radians by which the camera may be off level."""


def filled(scan: ColourScan, label: int, rows: Band, columns: Band) -> bool:
    """Whether the label fills the rectangle, but for a border where blur and perspective round it."""
    reach_x, reach_y = (columns.size - 2) // 3, (rows.size - 1) // 4
    flaws = 0
    for down in range(-1, 2):
        for across in range(-2, 3):
            x = columns.middle + across * max(reach_x, 0) // 2
            found = scan.label_at(x, rows.middle + down * reach_y)
            flaws += 0 if found == label else 2 if found else 1
    return flaws <= 5


class Cylinder:
    """Give it `ends`, then `sides` or `one_side`. If they return True, `x` and `distance` hold the place.

    `misfit` is the share by which the width differs from what the height implies, and `tilt` the angle by
    which the marker is lower than the mounting heights put it.
    """

    def __init__(self, scan: ColourScan, lens: Lens, diameter: float, height: float, rise: float) -> None:
        """`rise` is the lower edge's height above the lens."""
        self._scan, self._lens = scan, lens
        self._radius, self._height, self._rise = diameter / 2, height, rise
        self._ray = self._top = self._bottom = self._upmost = self._lowest = 0.0
        self.x = self.distance = self.misfit = self.tilt = self._bearing = self._depth = 0.0

    def may_end_at(self, x: float, y: float, slack: int) -> bool:
        """Whether the top could lie here, or up to `slack` pixels higher, at some distance."""
        drop, nearest = self._lens.drop(x, y), -(self._rise + self._height) / self._radius
        highest, lowest = min(nearest, 0.0), max(nearest, 0.0) + slack * self._lens.pixel
        return highest - TILT_TOLERANCE <= drop <= lowest + TILT_TOLERANCE

    def ends(self, column: Line, upper: Band, lower: Band) -> None:
        x, top, bottom = column.at + 0.5, column.edge(upper, -1), column.edge(lower, 1)
        self._ray = self._lens.bearing(x, (upper.first + lower.last + 1) / 2.0)
        self._top, self._bottom = self._lens.drop(x, top), self._lens.drop(x, bottom)
        self._upmost, self._lowest = self._lens.drop(x, upper.first), self._lens.drop(x, lower.last + 1)

    def extend(self, x: float, y: float, bands: int) -> None:
        """Puts a hidden lower end where it must be, if the top one of so many bands ends at this position."""
        self._bottom = self._top + bands * (self._lens.drop(x, y) - self._top)

    def is_whole(self) -> bool:
        """Whether both ends are in the frame."""
        return not math.isnan(self._bottom - self._top)

    def is_small(self) -> bool:
        return self._height / self._depth < SMALL * self._scan.blur * self._lens.pixel

    def sides(self, left: float, right: float, y: float) -> bool:
        if not right - left >= MIN_WIDTH * self._scan.blur:
            return False
        left, right = self._lens.bearing(left, y), self._lens.bearing(right, y)
        if not left > right:
            return False
        bearing, distance = (left + right) / 2, self._radius / math.sin((left - right) / 2)
        off_axis = self._ray - bearing
        reach = distance * math.cos(off_axis) - self._half_chord(distance * math.sin(off_axis))
        depth = reach * math.cos(self._ray)
        self.misfit = 0.0
        if not self.is_whole():
            return self._stand(bearing, distance, depth)

        # The height gives the better distance: slivers of another band and the neck's motion smear the sides.
        measured = self._depth_by_height()
        self.misfit = abs(1 - measured / depth)
        if not self._agrees(left - right, (left - right) * depth / measured):
            return False
        reach = measured / math.cos(self._ray)
        distance = reach * math.cos(off_axis) + self._half_chord(reach * math.sin(off_axis))
        return self._stand(bearing, distance, measured)

    def one_side(self, x: float, y: float, side: int) -> bool:
        """From the height and the left (-1) or right (1) edge, when the other is hidden."""
        tangent, depth = self._lens.bearing(x, y), self._depth_by_height()
        inwards, reach = side * (self._ray - tangent), depth / math.cos(self._ray)
        aside = reach * math.sin(inwards) - self._radius
        if not abs(aside) < self._radius:
            return False
        along = reach * math.cos(inwards) + self._half_chord(aside)
        return self._stand(
            tangent + side * math.atan2(self._radius, along), length(along, self._radius), depth
        )

    def turn(self, x: float, y: float) -> float:
        """How far anticlockwise round the cylinder, from its nearest point, this position lies."""
        off_axis = self._bearing - self._lens.bearing(x, y)
        return math.asin(clamp(self.distance * math.sin(off_axis) / self._radius, 1.0)) - off_axis

    def beyond(self, turn: float) -> float:
        """How many pixels show between this turn and the outline."""
        aside, ahead = self._radius * math.sin(abs(turn)), self._radius * math.cos(turn)
        if ahead * self.distance <= self._radius * self._radius:
            return 0.0
        angle = math.asin(self._radius / self.distance) - math.atan2(aside, self.distance - ahead)
        return angle / (self._lens.pixel * math.cos(self._bearing) * math.cos(self._bearing))

    def is_at(self, share: float, x: float, y: float) -> bool:
        """Whether this position lies that share of the way up."""
        return self._agrees(self._bottom - self._lens.drop(x, y), share * self._height / self._depth)

    def _depth_by_height(self) -> float:
        tall = self._bottom - self._top
        return (
            self._height / tall if tall >= MIN_HEIGHT * self._scan.blur * self._lens.pixel else float("nan")
        )

    def _stand(self, bearing: float, distance: float, depth: float) -> bool:
        """The outline must also be where the mounting heights put it, and no taller than the marker."""
        if not (depth > 0 and distance > self._radius):
            return False
        self._bearing, self.distance, self._depth = bearing, distance, depth
        self.x = image_x(bearing, self._lens.focal)
        tall, shown, bottom = self._height / depth, self._lowest - self._upmost, -self._rise / depth
        self.tilt = self._top + tall - bottom if math.isnan(self._bottom) else self._bottom - bottom
        fits = self.is_whole() or shown <= tall or self._agrees(shown, tall)
        return fits and abs(self.tilt) <= TILT_TOLERANCE and 0 <= self.x <= 1

    def _agrees(self, angle: float, expected: float) -> bool:
        return abs(angle - expected) <= SIZE_TOLERANCE * expected + 0.5 * self._scan.blur * self._lens.pixel

    def _half_chord(self, aside: float) -> float:
        return math.sqrt(max(self._radius * self._radius - aside * aside, 0.0))
