"""Finds the follower by its four-colour collar."""

import math

from tlrl_embedded._core.colour_line import Band, Line
from tlrl_embedded._core.colour_scan import ColourScan
from tlrl_embedded.model.geometry import wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection
from tlrl_embedded.vision.cylinder import Cylinder, filled
from tlrl_embedded.vision.lens import Lens
from tlrl_embedded.vision.track import FAINT, PARTIAL, Track

QUARTER = math.acos(0.0)
SEAM_TOLERANCE = QUARTER * 25 / 90
MAX_SPIN = QUARTER * 15 / 90
"""How far a partly hidden collar may have turned since it was last seen."""
MIN_CONTRAST, SHARP = 0.12, 0.35
"""Paper ends sharply; a highlight or a patch of carpet fades out."""
MIN_STEP = 16.0
"""Grey levels. In deep shade, noise alone makes smaller steps."""
SEAM_STEP = 0.4
"""Where carpet drifts from green to yellow, the colour barely changes."""
MIN_LIKENESS, SMALL_LIKENESS = 0.55, 0.6
"""Two papers have saturations within this ratio, even if one is in shade."""
MAX_UNEVENNESS = 0.07
"""Of the chroma, beyond what noise explains."""
NO_FIT = 1e9


def neighbour(label: int, side: int) -> int:
    """From outside, anticlockwise runs left to right, so each colour has fixed neighbours."""
    return (label + 3 + side) % 4 + 1


def is_striped(row: Line, upright: Band, left: int, right: int) -> bool:
    """Whether it looks the same at every height, as a collar does and a ball or a shoe does not."""
    rim = (right - left) // 8
    return row.unevenness(left + rim, right - rim, (upright.size - 2) // 4) <= MAX_UNEVENNESS


def _likeness(one: Band, other: Band) -> float:
    return min(one.saturation, other.saturation) / max(one.saturation, other.saturation, 0.01)


class CollarFinder:
    def __init__(self, profile: Profile, scan: ColourScan, lens: Lens) -> None:
        collar = profile.collar
        rise = collar.bottom - profile.camera.elevation
        self._shape = Cylinder(scan, lens, collar.diameter, collar.height, rise)
        self._scan, self._row, self._column = scan, Line(scan, False), Line(scan, True)
        self.track = Track()

    def try_run(self) -> None:
        """Only a run that ends at the right neighbouring colour is followed up, which skips most clutter."""
        scan = self._scan
        if scan.label <= 4:
            self._try_end(1)
            self._try_end(-1)

    def _try_end(self, side: int) -> None:
        scan = self._scan
        inside = scan.meets(neighbour(scan.label, side), side)
        if inside < 0 or self.track.covers(inside, scan.row):
            return
        self._row.place(scan.row, 0)
        if self._row.change(inside - side, inside + side * (scan.blur + 1)) < SEAM_STEP:
            return
        # Starting at the seam keeps a band apart from a background of the same hue.
        if not self._read(inside, False):
            self._read(inside - side * scan.blur, True)

    def _read(self, x: int, strict: bool) -> bool:
        """Whether a collar fitted well through this pixel of the run."""
        scan, row, column, shape = self._scan, self._row, self._column, self._shape
        row.strict = column.strict = strict
        row.place(scan.row, 0)
        seed = row.band(scan.label, x)
        if seed is None:
            return False
        column.place(seed.middle, seed.size)
        upright = column.band(seed.label, scan.row)
        if upright is None or upright.size < 3:
            return False
        least = max(MIN_CONTRAST, MIN_STEP / max(upright.chroma, 1))
        if column.contrast(upright, -1) < least or column.contrast(upright, 1) < least:
            return False
        # Measure across the middle: near its rim, perspective narrows the collar.
        row.place(upright.middle, upright.size)
        seed = row.band(seed.label, seed.middle)
        if seed is None or not self._solid(upright, seed):
            return False
        main, before, after = seed, self._beside(upright, seed, -1), self._beside(upright, seed, 1)
        if before is after:
            return False
        shape.ends(column, upright, upright)
        wider = before if before.size > after.size else after
        if wider.size <= seed.size:
            return self._outline(upright, before, main, after, strict)
        # The widest band gives the best height, but its ends may be lost against the background.
        if seed.size <= scan.blur:
            return False
        if wider is before:
            found = self._outline(upright, self._beside(upright, wider, -1), wider, seed, True)
        else:
            found = self._outline(upright, seed, wider, self._beside(upright, wider, 1), True)
        return found or self._outline(upright, before, main, after, True)

    def _outline(self, upright: Band, before: Band, main: Band, after: Band, faint: bool) -> bool:
        # A neighbour may be background of the right hue, so the outline is tried with and without each.
        first, last, best = main, main, NO_FIT
        for choice in range(3):
            start, end = main if choice == 1 else before, main if choice == 2 else after
            if start is not end and (choice == 0 or (before is not main and after is not main)):
                misfit = self._fit(start, main, end)
                if misfit < best:
                    first, last, best = start, end, misfit
        if best < NO_FIT:
            blurred = self._row.smeared_ends(first.first, last.last + 1) == 2
            doubt = (faint or blurred) * FAINT + self._fit(first, main, last)
        elif self._fit_part(before, main, after):
            first, last, doubt = before, after, PARTIAL
        else:
            return False
        # Clutter mimics a small collar most easily, so that must not be faint.
        if faint and self._shape.is_small():
            return False
        if not self._stands_out(upright, first, main, last):
            return False
        found = Detection(self._shape.x, self._shape.distance, self._rotation(first, main, last))
        self.track.offer(found, doubt, first.first, upright.first, last.last + 1, upright.last + 1)
        if doubt < FAINT:
            self.track.tilt = self._shape.tilt
        return best < FAINT

    def _stands_out(self, upright: Band, first: Band, main: Band, last: Band) -> bool:
        """Paper has sharp seams and edges. A small collar must show them all."""
        row, column = self._row, self._column
        if not is_striped(row, upright, first.first, last.last):
            return False
        second = last if first is main or (last is not main and last.size > first.size) else first
        if row.contrast(main, 1 if second is last else -1) < SHARP:
            return False
        unlike = _likeness(main, second) < SMALL_LIKENESS
        soft = unlike + (row.contrast(first, -1) < SHARP) + (row.contrast(last, 1) < SHARP)
        column.place(main.middle, main.size)
        soft += (column.contrast(upright, -1) < SHARP) + (column.contrast(upright, 1) < SHARP)
        column.place(second.middle, 0)
        soft += (column.contrast(upright, -1) < SHARP) + (column.contrast(upright, 1) < SHARP)
        if not self._shape.is_small():
            return soft <= (3 if self.track.is_level(self._shape.tilt) else 1)
        return (
            soft == 0
            and self._ends_at(upright.first, -1, main, second)
            and self._ends_at(upright.last, 1, main, second)
        )

    def _ends_at(self, y: int, side: int, main: Band, second: Band) -> bool:
        """Whether the second band gets as far as the main one's rim, and that goes no further."""
        scan = self._scan
        # Of two middle pixels, the one further from the seam is the purer.
        x = (second.first + second.last + (second.first > main.first)) // 2
        reaches = scan.label_at(x, y - side * (scan.blur // 2)) == second.label
        return reaches and scan.label_at(main.middle, y + side * (scan.blur + 1)) != main.label

    def _beside(self, upright: Band, main: Band, side: int) -> Band:
        """The next quadrant on that side, or else `main`."""
        band = self._row.beside(main, side, neighbour(main.label, side))
        if band is None:
            return main
        alike = _likeness(main, band) >= MIN_LIKENESS
        return band if band.size <= self._scan.blur or (alike and self._solid(upright, band)) else main

    def _solid(self, upright: Band, band: Band) -> bool:
        return filled(self._scan, band.label, upright, band)

    def _fit(self, first: Band, main: Band, last: Band) -> float:
        """The misfit of a collar that spans these bands."""
        row, shape, y = self._row, self._shape, self._row.at + 0.5
        if main.size < 0.35 * (last.last + 1 - first.first):
            return NO_FIT  # A wider band will have its turn, and gives the better height.
        left, right = row.edge(first, -1), row.edge(last, 1)
        # A sliver of a third quadrant may be lost in blur or background. The seam says how wide it is.
        if first is main and shape.one_side(right, y, 1):
            left -= self._lost(shape.turn(row.seam(main, last), y) - QUARTER)
        elif last is main and shape.one_side(left, y, -1):
            right += self._lost(shape.turn(row.seam(first, main), y) + QUARTER)
        if not shape.sides(left, right, y) or math.isnan(self._rotation(first, main, last)):
            return NO_FIT
        return shape.misfit

    def _lost(self, turn: float) -> float:
        if abs(turn) < (QUARTER - SEAM_TOLERANCE) / 2:
            return float("nan")
        return max(self._shape.beyond(turn) - 0.15 * self._scan.blur, 0.0)

    def _fit_part(self, first: Band, main: Band, last: Band) -> bool:
        """Either edge of a partly hidden collar may be true. The right guess leaves it turned as it was."""
        left, right, y = self._row.edge(first, -1), self._row.edge(last, 1), self._row.at + 0.5
        left_miss, right_miss = (
            self._miss(left, -1, first, main, last),
            self._miss(right, 1, first, main, last),
        )
        if min(left_miss, right_miss) > MAX_SPIN:
            return False
        return (
            self._shape.one_side(left, y, -1) if left_miss < right_miss else self._shape.one_side(right, y, 1)
        )

    def _miss(self, edge: float, side: int, first: Band, main: Band, last: Band) -> float:
        """How far the collar has turned since it was last seen, if this edge is true."""
        shape, recent = self._shape, self.track.recent
        if recent is None or recent.rotation is None or not shape.one_side(edge, self._row.at + 0.5, side):
            return NO_FIT
        rotation = self._rotation(first, main, last)
        if math.isnan(rotation) or not self.track.expects(shape.x, shape.distance):
            return NO_FIT
        return abs(wrap(rotation - recent.rotation))

    def _rotation(self, first: Band, main: Band, last: Band) -> float:
        """NaN if the seams are not where a collar's could be."""
        row, y = self._row, self._row.at + 0.5
        start = -2 * QUARTER if first is main else self._shape.turn(row.seam(first, main), y)
        end = 2 * QUARTER if last is main else self._shape.turn(row.seam(main, last), y)
        if min(abs(start), abs(end)) > QUARTER / 2 + SEAM_TOLERANCE or end - start < QUARTER - SEAM_TOLERANCE:
            return float("nan")
        # The seam that faces the camera most squarely moves most in the image as the collar turns.
        turn = start if abs(start) < abs(end) else end - QUARTER
        return wrap(turn + (3 - main.label) * QUARTER)
