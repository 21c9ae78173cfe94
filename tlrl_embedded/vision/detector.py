"""From a frame to a Sighting."""

import numpy as np
from cv2.typing import MatLike

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.vision.cage import cage_from_posts
from tlrl_embedded.vision.collar import CollarFinder
from tlrl_embedded.vision.colours import Labeller
from tlrl_embedded.vision.picture import Picture
from tlrl_embedded.vision.posts import PostFinder

MIN_SIDE, MAX_SIDE = 16, 8192


class Detector:
    def __init__(self, profile: Profile) -> None:
        self._focal = profile.camera.focal
        self._labeller = Labeller(profile.colours)
        self._collar = CollarFinder(profile)
        self._posts = PostFinder(profile)

    def detect(self, frame: MatLike, time: float) -> Sighting:
        """The "agent" and the "cage" in a BGR frame of any size that spans the profile's field of view."""
        picture = self.picture(frame)
        left, middle, right = self._posts.find(picture)
        objects = {
            "agent": self._collar.find(picture),
            "cage": cage_from_posts(left, middle, right, self._focal),
        }
        return Sighting(time, {name: found for name, found in objects.items() if found is not None})

    def picture(self, frame: MatLike) -> Picture:
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
            raise ValueError(f"a frame must be 8-bit BGR, not {frame.dtype} of shape {frame.shape}")
        height, width = frame.shape[:2]
        if min(height, width) < MIN_SIDE or max(height, width) > MAX_SIDE:
            raise ValueError(f"a frame's sides must be {MIN_SIDE} to {MAX_SIDE} pixels, not {width}x{height}")
        return Picture(frame, self._labeller.label(frame), self._focal)
