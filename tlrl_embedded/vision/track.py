"""What is known of one marker: where it is in this frame, and where it was lately."""

from tlrl_embedded.model.values import Detection

SURE, SMEARED, FAINT, PARTIAL, FOOTLESS = 0.05, 0.02, 0.05, 1.0, 2.0
"""A reading's doubt is its misfit, plus SMEARED, FAINT if it blends with the background, PARTIAL if a side
is cut off, or FOOTLESS if its lower end is.

A marker is read again from other rows until the doubt is below SURE.
"""
MEMORY = 0.25
"""Seconds for which a marker that was seen is expected near the same place."""
MAX_SHIFT = 0.2
"""Image widths."""
MAX_ROCKING = 0.04
"""Radians."""
PART = 0.75
"""A reading that is less than this share of the size of another in the same place is a part of it."""
MAX_APPROACH = 0.15
"""As a share of the distance."""


class Track:
    def __init__(self) -> None:
        self.found: Detection | None = None
        self.recent: Detection | None = None
        self._time = self._seen = 0.0
        self._doubt = 0.0
        self.tilt = 0.0
        """How far the camera was off level when it last read the marker for sure."""
        self.left = self.top = self.right = self.bottom = 0

    def advance(self, time: float) -> None:
        """A frame that is no later than the last belongs to another scene."""
        if self.found is not None:
            self.recent, self._seen = self.found, self._time
        if not self._time < time <= self._seen + MEMORY:
            self.recent = None
        if time <= self._time:
            self.tilt = 0.0
        self.found, self._time = None, time

    def expects(self, x: float, distance: float) -> bool:
        return (
            self.recent is not None
            and abs(x - self.recent.x) <= MAX_SHIFT
            and abs(distance - self.recent.distance) <= MAX_APPROACH * distance
        )

    def is_level(self, tilt: float) -> bool:
        """Clutter mimics a vague marker most easily, so that must be at just the right height."""
        return abs(tilt - self.tilt) <= MAX_ROCKING

    def is_sure(self) -> bool:
        return self.found is not None and self._doubt < SURE

    def covers(self, x: int, y: int) -> bool:
        """Whether a pixel is on the marker that has been read for sure in this frame."""
        return self.is_sure() and self.left <= x < self.right and self.top - 2 <= y < self.bottom + 2

    def offer(self, found: Detection, doubt: float, left: int, top: int, right: int, bottom: int) -> None:
        if self.found is not None:
            same = left < self.right and right > self.left and top < self.bottom and bottom > self.top
            if not (
                self._improves(found, doubt, self.found) if same else self._prefers(found, doubt, self.found)
            ):
                return
        self.found, self._doubt = found, doubt
        self.left, self.top, self.right, self.bottom = left, top, right, bottom

    def _improves(self, found: Detection, doubt: float, rival: Detection) -> bool:
        near, far = min(found.distance, rival.distance), max(found.distance, rival.distance)
        if near < PART * far and max(doubt, self._doubt) < PARTIAL:
            return found.distance < rival.distance
        return doubt < self._doubt

    def _prefers(self, found: Detection, doubt: float, rival: Detection) -> bool:
        """Of two markers the whole one wins, then the one that was expected, then the nearer."""
        if (doubt < PARTIAL) != (self._doubt < PARTIAL):
            return doubt < PARTIAL
        expected = self.expects(found.x, found.distance)
        if expected != self.expects(rival.x, rival.distance):
            return expected
        return found.distance < rival.distance

    def doubt_unless_behind(self, collar: "Track") -> None:
        """A marker without a foot is believed only if the collar's wearer stands in front of it."""
        if self.found is None or self._doubt < FOOTLESS:
            return
        in_line = self.left < collar.right and self.right > collar.left
        if not (in_line and collar.found is not None and collar.found.distance < self.found.distance):
            self.found = None

    def contest(self, other: "Track") -> None:
        """Two markers cannot be in one place: the more doubtful reading goes."""
        x, y = (self.left + self.right) // 2, self.top
        if (
            self.found is not None
            and other.found is not None
            and other.left <= x < other.right
            and y < other.bottom
            and self.bottom > other.top
        ):
            if self._doubt < other._doubt:
                other.found = None
            else:
                self.found = None
