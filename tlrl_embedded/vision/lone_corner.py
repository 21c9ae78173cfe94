"""Judges a frame that shows one corner of the cage and no other post."""

import math

from tlrl_embedded._core.colour_line import Line
from tlrl_embedded._core.colour_scan import ColourScan
from tlrl_embedded.model.geometry import bearing_of
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection
from tlrl_embedded.vision.posts import PostFinder
from tlrl_embedded.vision.track import Track

HIDING_RATIO = 2.2
"""The follower's head can hide all of a post's seams only if the post is this many times as far away."""
MIN_CONTRAST = 0.5


class LoneCorner:
    """A lone corner puts the cage beyond the image's edge, which is wrong if the middle post was missed."""

    def __init__(self, profile: Profile, scan: ColourScan, posts: PostFinder, collar: Track) -> None:
        self._scan, self._column, self._posts, self._collar = scan, Line(scan, True), posts, collar
        self._focal, self._collar_height = profile.camera.focal, profile.collar.height
        self._reach = profile.arena.cage_width / 2 + profile.posts.diameter

    def misleads(self, cage: Detection) -> bool:
        """For a cage from one post: whether that is a corner, and the middle may be in the frame too."""
        x = cage.right if cage.left is None else cage.left
        if x is None:
            return False
        angle = abs(bearing_of(x, self._focal) - bearing_of(cage.x, self._focal))
        if cage.distance * math.sin(angle) > self._reach:
            return True
        posts, edge = self._posts, round(cage.x * (self._scan.width - 1))
        suspects = [posts.leftmost, posts.rightmost] if posts.leftmost <= posts.rightmost else []
        suspects += self._follower(edge, (cage.distance + self._reach) / HIDING_RATIO)
        if cage.left is None:
            return any(column < posts.right.left for column in suspects)
        return any(column > posts.left.right for column in suspects)

    def _follower(self, edge: int, near: float) -> list[int]:
        """The outer columns of a collar that is so near. If the edge cuts it, it may not have been found."""
        scan, column, collar = self._scan, self._column, self._collar
        if collar.found is not None:
            return [collar.left, collar.right] if collar.found.distance < near else []
        column.place(edge, 0)
        y, least = 0, self._collar_height * self._focal * scan.width / near
        while y < scan.height:
            label = scan.label_at(edge, y)
            band = column.band(label, y) if label else None
            if (
                band
                and band.size >= least
                and any(column.contrast(band, end) >= MIN_CONTRAST for end in (-1, 1))
            ):
                return [edge]
            y = (y if band is None else band.last) + scan.step
        return []
