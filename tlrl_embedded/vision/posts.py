"""Finds the cage's three posts, and tells them apart by their bands."""

import math

from tlrl_embedded._core.colour_line import Band, Line
from tlrl_embedded._core.colour_scan import ColourScan
from tlrl_embedded.model.markers import POSTS
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection
from tlrl_embedded.vision.colours import LABELS
from tlrl_embedded.vision.cylinder import Cylinder, filled
from tlrl_embedded.vision.lens import Lens
from tlrl_embedded.vision.track import FAINT, FOOTLESS, PARTIAL, Track

CODES = [[LABELS[name] for name in code] for code in POSTS]
MAGENTA, CYAN = LABELS["magenta"], LABELS["cyan"]
NO_HUE = float("nan")
SMEAR_SLACK = 0.3
"""In multiples of the scan's `blur`."""
MIN_CONTRAST = 0.15
MIN_LIKENESS = 0.55
"""No band has less than this share of the saturation of another."""


class PostFinder:
    def __init__(self, profile: Profile, scan: ColourScan, lens: Lens) -> None:
        posts = profile.posts
        rise = posts.bottom - profile.camera.elevation
        self._shape = Cylinder(scan, lens, posts.diameter, posts.height, rise)
        self._scan, self._row, self._column = scan, Line(scan, False), Line(scan, True)
        self.left, self.middle, self.right = Track(), Track(), Track()
        self._left_edge = self._right_edge = 0.0
        self.leftmost = self.rightmost = 0
        """The columns between which lies all that has a post's colours, whether or not it was read."""

    def advance(self, time: float) -> None:
        self.left.advance(time)
        self.middle.advance(time)
        self.right.advance(time)
        self.leftmost, self.rightmost = self._scan.width, 0

    def settle(self, collar: Track) -> None:
        """Once the frame has been read, drops the posts that are in doubt."""
        self.middle.doubt_unless_behind(collar)
        self.left.contest(self.middle)
        self.right.contest(self.middle)
        self.left.contest(self.right)

    def try_run(self) -> None:
        """Every post has magenta, the rarer colour in a room, so only that is followed up."""
        scan = self._scan
        if scan.label != MAGENTA:
            return
        x = (scan.first + scan.last + 1) // 2
        if self.left.covers(x, scan.row) or self.middle.covers(x, scan.row):
            return
        if self.right.covers(x, scan.row):
            return
        self._row.place(scan.row, 0)
        across = self._row.band(MAGENTA, x)
        if across is not None and across.size >= 3:
            self._column.place(across.middle, across.size)
            if not self._try_stack(across, False):
                self._try_stack(across, True)

    def _try_stack(self, across: Band, strict: bool) -> bool:
        """Cyan at either end may be background, so the stack is tried with and without it."""
        self._column.strict = strict
        bands = self._stack(self._scan.row)
        if len(bands) < 2:
            return False
        # A post that the frame cuts off is where a lone corner would put it.
        if min(across.first, self._scan.width - 1 - across.last) > self._scan.blur:
            self.leftmost = min(self.leftmost, across.middle)
            self.rightmost = max(self.rightmost, across.middle)
        lowest, highest = bands[0], bands[-1]
        for start in range(1 + (lowest.label == CYAN)):
            for trim in range(1 + (highest.label == CYAN)):
                part = bands[start : len(bands) - trim]
                if 2 <= len(part) <= 3 and self._read(part, across, MAGENTA):
                    return True
                # Something behind the top band may blur its sides. Three bands cannot be a part of a post.
                if len(part) == 3 and self._read(part, across, CYAN):
                    return True
        if not strict:
            self._read_top(bands[-1], bands[-2], across)
        return False

    def _stack(self, y: int) -> list[Band]:
        """The alternating bands through a magenta pixel, bottom first."""
        seed = self._column.band(MAGENTA, y)
        if seed is None:
            return []
        bands = [seed]
        for side in range(-1, 2, 2):
            band = seed
            for _ in range(3):
                beyond = self._column.beside(band, side, MAGENTA + CYAN - band.label)
                if beyond is None:
                    break
                band = beyond
                bands.insert(0 if side > 0 else len(bands), band)
        return bands

    def _read(self, bands: list[Band], across: Band, label: int) -> bool:
        """The width is taken across a band with this label."""
        row, shape = self._row, self._shape
        lowest, highest = bands[0], bands[-1]
        shape.ends(self._column, highest, lowest)
        level = self._level(bands, across, label)
        if level is None:
            return False
        self._find_sides(level)
        left, right, y = self._left_edge, self._right_edge, row.at + 0.5
        for band in bands:
            if 2 * band.size > lowest.size and not self._is_paper(band, level):
                return False
        whole = shape.sides(left, right, y)
        if not (whole or self._fit_clipped(left, right, y)):
            return False
        track = self._identify(bands)
        if track is None or not (whole or track.expects(shape.x, shape.distance)):
            return False
        found = Detection(shape.x, shape.distance)
        doubt = shape.misfit + FAINT * self._column.strict if whole else PARTIAL
        track.offer(found, doubt, level.first, highest.first, level.last + 1, lowest.last + 1)
        return whole and shape.misfit < FAINT

    def _read_top(self, top: Band, second: Band, across: Band) -> None:
        """The follower's head may hide the middle post's foot. No other post has so flat a top band."""
        row, column, shape = self._row, self._column, self._shape
        if top.label != MAGENTA or top.size < 3 * self._scan.blur or second.size > 1.3 * top.size:
            return
        row.place(top.middle, top.size)
        level = row.band(MAGENTA, across.middle)
        if level is None or not self._is_paper(top, level):
            return
        self._find_sides(level)
        shape.ends(column, top, second)
        shape.extend(column.at + 0.5, column.seam(top, second), len(CODES[1]))
        if shape.is_whole() and shape.sides(self._left_edge, self._right_edge, row.at + 0.5):
            found, doubt = Detection(shape.x, shape.distance), FOOTLESS + shape.misfit
            self.middle.offer(found, doubt, level.first, top.first, level.last + 1, second.last + 1)

    def _find_sides(self, level: Band) -> None:
        """If both fade out beyond where they seem to be, the frame is smeared."""
        row, blur = self._row, self._scan.blur
        self._left_edge, self._right_edge = row.edge(level, -1), row.edge(level, 1)
        if not row.smeared_ends(level.first + 1, level.last):
            return
        left, right = row.unmix(level, level, -1, NO_HUE)[1], row.unmix(level, level, 1, NO_HUE)[1]
        if min(self._left_edge - left, right - self._right_edge) > SMEAR_SLACK * blur:
            self._left_edge, self._right_edge = left, right

    def _level(self, bands: list[Band], across: Band, label: int) -> Band | None:
        """The post's width, taken high up, where a nearer post stands clear of those behind it."""
        whole, high = self._shape.is_whole(), None
        for band in bands:
            if band.label == label if whole else band.size > self._scan.blur:
                high = band
        if high is None:
            return None
        self._row.place(high.middle, high.size)
        level = self._row.band(high.label, across.middle)
        # With no height to check it against, the width could be that of two posts in line.
        return level if level is None or whole or abs(level.size - across.size) <= 0.15 * level.size else None

    def _is_paper(self, band: Band, level: Band) -> bool:
        """A band fills the post's width, and ends on at least one side."""
        self._row.place(band.middle, band.size)
        soft = self._row.contrast(level, -1) < MIN_CONTRAST and self._row.contrast(level, 1) < MIN_CONTRAST
        vivid = band.saturation >= MIN_LIKENESS * level.saturation
        return vivid and not soft and filled(self._scan, band.label, band, level)

    def _fit_clipped(self, left: float, right: float, y: float) -> bool:
        if math.isnan(left):
            return self._shape.one_side(right, y, 1)
        return math.isnan(right) and self._shape.one_side(left, y, -1)

    def _identify(self, bands: list[Band]) -> Track | None:
        if self._shows(bands, CODES[0]):
            return self.left
        if self._shows(bands, CODES[1]):
            return self.middle
        return self.right if self._shows(bands, CODES[2]) else None

    def _shows(self, bands: list[Band], code: list[int]) -> bool:
        """Up close the top is out of the frame, and the seams' heights say how many bands there are."""
        if len(bands) > len(code) or (len(bands) < len(code) and self._shape.is_whole()):
            return False
        for index in range(len(bands)):
            band = bands[index]
            if band.label != code[index]:
                return False
            if index:
                seam = self._column.seam(band, bands[index - 1])
                if not self._shape.is_at(index / float(len(code)), self._column.at + 0.5, seam):
                    return False
        return True
