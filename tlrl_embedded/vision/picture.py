"""A labelled frame, read along its rows and columns.

Pixel `i` covers positions `i` to `i + 1`, so the optical axis is at exactly half the width and height.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
from cv2.typing import MatLike


@dataclass(slots=True)
class Band:
    """Pixels of one label, from `start` up to but not including `end`."""

    label: int
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def middle(self) -> int:
        return (self.start + self.end) // 2

    @property
    def core(self) -> slice:
        """A few pixels about the middle, well clear of both edges."""
        spread = min(self.size // 5, 3)
        return slice(self.middle - spread, self.middle + spread + 1)


@cache
def _runs_of(labels: int) -> re.Pattern[bytes]:
    return re.compile(b"|".join(rb"\x%02x+" % (1 << bit) for bit in range(8) if labels >> bit & 1))


class Line:
    """One row or column of labels, with the strip of the frame around it."""

    def __init__(self, labels: bytes, strip: MatLike, blur: int) -> None:
        self._labels, self._strip, self._blur = labels, strip, blur

    def bands(self, wanted: int, at: int) -> list[Band]:
        """The unbroken series of bands with the `wanted` label bits that passes through `at`."""
        bands: list[Band] = []
        for run in _runs_of(wanted).finditer(self._labels):
            start, end = run.span()
            if bands and start - bands[-1].end > self._blur:
                if bands[-1].end > at:
                    break
                bands = []
            if bands and bands[-1].label == self._labels[start]:
                bands[-1].end = end
            else:
                bands.append(Band(self._labels[start], start, end))
        return bands if bands and bands[0].start <= at < bands[-1].end else []

    def start(self, band: Band) -> float | None:
        """Where the band starts, to a fraction of a pixel; None at the frame's border."""
        margin = self._margin(band)
        if band.start <= margin:
            return None
        return self._edge(band.start - 1 - margin, min(band.start + margin, band.middle))

    def end(self, band: Band) -> float | None:
        margin = self._margin(band)
        if band.end + margin >= len(self._labels):
            return None
        return self._edge(max(band.end - 1 - margin, band.start), band.end + margin)

    def seam(self, before: Band, after: Band) -> float:
        first = max(before.end - 1 - self._margin(before), before.middle)
        return self._edge(first, min(after.start + self._margin(after), (after.start + after.end - 1) // 2))

    def _margin(self, band: Band) -> int:
        """How far from its edge a band's colour is pure. Small markers have close neighbours."""
        return 1 if band.size < 8 * self._blur else self._blur

    def _edge(self, first: int, last: int) -> float:
        """Each pixel between two pure ones is a mixture, whose shares add up to the edge's position."""
        pixels = cv2.reduce(self._strip[:, first : last + 1], 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).tolist()[0]
        (blue, green, red), (end_blue, end_green, end_red) = pixels[0], pixels[-1]
        blue, green, red = blue - end_blue, green - end_green, red - end_red
        contrast = blue * blue + green * green + red * red or 1
        position = first + 1.0
        for b, g, r in pixels[1:-1]:
            share = ((b - end_blue) * blue + (g - end_green) * green + (r - end_red) * red) / contrast
            position += 0.0 if share < 0 else 1.0 if share > 1 else share
        return position


class Picture:
    def __init__(self, frame: MatLike, labels: MatLike, focal: float) -> None:
        """`focal` is in image widths."""
        self.frame, self.labels = frame, labels
        self.height, self.width = frame.shape[:2]
        self.focal = focal * self.width
        self.blur = max(2, round(self.width / 160))
        """How many pixels of mixed colour may lie between two bands."""

    def row(self, rows: slice) -> Line:
        return Line(self.labels[(rows.start + rows.stop) // 2].tobytes(), self.frame[rows], self.blur)

    def column(self, columns: slice) -> Line:
        labels = self.labels[:, (columns.start + columns.stop) // 2].tobytes()
        return Line(labels, cv2.transpose(self.frame[:, columns]), self.blur)

    def bearing(self, x: float) -> float:
        return math.atan((self.width / 2 - x) / self.focal)

    def filled(self, label: int, rows: Band, columns: Band) -> bool:
        """Whether the label fills the rectangle, but for a border where blur and perspective round it."""
        trim_y, trim_x = (rows.size + 1) // 4, (columns.size + 3) // 6
        inside = self.labels[
            rows.start + trim_y : rows.end - trim_y, columns.start + trim_x : columns.end - trim_x
        ]
        return inside.tobytes().count(label) >= 0.85 * inside.size


def patches(mask: MatLike) -> Iterator[tuple[int, int, int, int]]:
    """The left, top, width and height of each connected patch."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        left, top, width, height = cv2.boundingRect(contour)
        yield left, top, width, height
