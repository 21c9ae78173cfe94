"""Finds the cage's three posts, and tells them apart by their bands."""

import numpy as np

from tlrl_embedded.model.markers import POSTS
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection
from tlrl_embedded.vision.colours import LABELS
from tlrl_embedded.vision.cylinder import MIN_PIXELS, Cylinder, agrees
from tlrl_embedded.vision.picture import Band, Picture, patches

CODES = [[LABELS[name] for name in code] for code in POSTS]
BOTH_COLOURS = sum(set(CODES[0]))


class PostFinder:
    def __init__(self, profile: Profile) -> None:
        posts = profile.posts
        self._shape = Cylinder(posts.diameter / 2, posts.height, posts.bottom - profile.camera.elevation)

    def find(self, picture: Picture) -> list[Detection | None]:
        """The left, middle and right post. Only places with one colour above the other are tried."""
        step = picture.blur + 1
        seams = np.bitwise_or(picture.labels[:-step], picture.labels[step:]) == BOTH_COLOURS
        posts: list[Detection | None] = [None] * len(CODES)
        done: list[int] = []
        for left, top, width, height in patches(seams.view(np.uint8)):
            if width < MIN_PIXELS or any(left <= x < left + width for x in done):
                continue
            across = Band(0, left, left + width)
            if found := self._read(picture, across, top + (height + step) // 2):
                place, post = found
                done.append(across.middle)
                rival = posts[place]
                if rival is None or post.distance < rival.distance:
                    posts[place] = post
        return posts

    def _read(self, picture: Picture, across: Band, y: int) -> tuple[int, Detection] | None:
        column = picture.column(across.core)
        bands = column.bands(BOTH_COLOURS, y)[::-1]
        if len(bands) < 2:
            return None
        # The width is taken high up, where a nearer post stands clear of those behind it.
        tall = [band for band in bands if 2 * band.size > bands[0].size]
        high = tall[-1]
        row = picture.row(high.core)
        level = row.bands(high.label, across.middle)
        if not level or not all(picture.filled(band.label, band, level[0]) for band in tall):
            return None
        left, right, bottom = row.start(level[0]), row.end(level[0]), column.end(bands[0])
        if left is None or right is None or bottom is None:
            return None
        top = column.start(bands[-1])
        if top is None and not agrees(across.size, right - left):
            return None  # With no height to check it against, the width could be that of two posts in line.
        fix = self._shape.locate(picture, left, right, across.middle, top, bottom)
        if fix is None:
            return None

        # Up close the top is out of the frame, and the lowest band's height says how many bands there are.
        labels = [band.label for band in bands]
        whole = bands[:-1] if top is None else bands
        for place, code in enumerate(CODES):
            expected = self._shape.height * fix.scale / len(code)
            shown = code[: len(labels)] if top is None else code
            if labels == shown and all(agrees(band.size + 0.5, expected) for band in whole):
                return place, fix.detection(picture)
        return None
