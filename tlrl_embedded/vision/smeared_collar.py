"""Finds the collar in a frame that was smeared sideways, as it is when the camera turns."""

import math

from tlrl_embedded._core.colour_line import Band, Line
from tlrl_embedded._core.colour_scan import ColourScan
from tlrl_embedded.model.geometry import wrap
from tlrl_embedded.model.markers import COLLAR
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection
from tlrl_embedded.vision.collar import is_striped, neighbour
from tlrl_embedded.vision.cylinder import Cylinder
from tlrl_embedded.vision.lens import Lens
from tlrl_embedded.vision.track import SMEARED, Track

QUARTER = math.acos(0.0)
MIN_CONTRAST = 0.5
"""A turn leaves the top and the bottom sharp."""
MIN_SATURATION = 0.5
MIN_OTHER_INK, MAX_OTHER_INK = 0.12, 0.67
"""Shares of the width. From any side, a fifth to a half of a collar is not of its main colour."""
SEAM_TOLERANCE = 0.15
"""A share of the width."""
HEADING_WIDTH = 12.0
"""In multiples of the scan's `blur`. Smeared seams are too vague to give a narrower collar's heading."""


class SmearedCollarFinder:
    """Smear hides the sides and the seams, but moves no light, so the amount of each ink gives its width."""

    def __init__(self, profile: Profile, scan: ColourScan, lens: Lens, track: Track) -> None:
        collar = profile.collar
        rise = collar.bottom - profile.camera.elevation
        self._shape = Cylinder(scan, lens, collar.diameter, collar.height, rise)
        self._scan, self._row, self._column = scan, Line(scan, False), Line(scan, True)
        self._row.smeared = True
        self._hues = [getattr(profile.colours, name) for name in COLLAR]
        self._track = track

    def try_run(self) -> None:
        """Only the first two runs from the top of a patch are followed up, which skips most of a carpet."""
        scan, row, column = self._scan, self._row, self._column
        label, x, above = scan.label, (scan.first + scan.last + 1) // 2, scan.row - 2 * scan.step - 1
        if label > 4 or scan.label_at(x, above) == label or self._track.covers(x, scan.row):
            return
        column.place(x, 0)
        if column.change(above, scan.row) < MIN_CONTRAST or not self._shape.may_end_at(
            x, scan.row, 2 * scan.step
        ):
            return
        upright = column.band(label, scan.row)
        if upright is None or not self._is_sharp(upright):
            return
        row.place(upright.middle, upright.size)
        main = row.band(label, x)
        if main is None:
            return
        column.place(main.middle, main.size)
        upright = column.band(label, upright.middle)
        if upright is None or not self._is_sharp(upright):
            return
        self._shape.ends(column, upright, upright)
        # A neighbour may be background of the right hue, so the outline is tried with and without each.
        before, after = row.beside(main, -1, neighbour(label, -1)), row.beside(main, 1, neighbour(label, 1))
        for choice in range(4):
            first, last = main if choice & 1 else before, main if choice & 2 else after
            if first is not None and last is not None and self._read(upright, first, main, last):
                return

    def _is_sharp(self, upright: Band) -> bool:
        column = self._column
        return (
            upright.size > 2 * self._scan.blur
            and upright.saturation >= MIN_SATURATION
            and column.contrast(upright, -1) >= MIN_CONTRAST
            and column.contrast(upright, 1) >= MIN_CONTRAST
        )

    def _read(self, upright: Band, first: Band, main: Band, last: Band) -> bool:
        row, shape, y = self._row, self._shape, self._row.at + 0.5
        start, left = row.unmix(main, first, -1, self._hues[neighbour(main.label, -1) - 1])
        end, right = row.unmix(main, last, 1, self._hues[neighbour(main.label, 1) - 1])
        before, after, width = start - left, right - end, right - left
        if not (
            MIN_OTHER_INK * width <= before + after <= MAX_OTHER_INK * width and shape.sides(left, right, y)
        ):
            return False
        if shape.is_small() or not self._track.is_level(shape.tilt):
            return False
        # The seam that faces the camera most squarely says where the other must be.
        turn = shape.turn(start, y) if before > after else shape.turn(end, y) - QUARTER
        other = shape.beyond(turn + QUARTER if before > after else turn)
        if abs(min(before, after) - other) > SEAM_TOLERANCE * width:
            return False
        if not is_striped(row, upright, int(left), int(right)):
            return False
        found = Detection(shape.x, shape.distance)
        if width >= HEADING_WIDTH * self._scan.blur or not row.smeared_ends(int(left) + 1, int(right) - 1):
            found.rotation = wrap(turn + (3 - main.label) * QUARTER)
        doubt = SMEARED + shape.misfit
        self._track.offer(found, doubt, max(int(left), 0), upright.first, int(right) + 1, upright.last + 1)
        return True
