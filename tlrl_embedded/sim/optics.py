"""Turns an ideal pinhole's picture under white light into the frame that a profile's camera gives."""

import math

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.model.profile import Profile

Tint = tuple[float, float, float]
"""The light's strength in red, green and blue."""
WHITE: Tint = (1.0, 1.0, 1.0)
# A distortion polynomial can run away in the corners. No pixel looks further out than this many frames.
MAX_REACH = 1.5


class Optics:
    """The ideal picture must be `width` by `height`, with its axis at the middle and the camera's focal."""

    def __init__(self, profile: Profile, tint: Tint) -> None:
        camera = profile.camera
        self.width, self.height = camera.width, camera.height
        self._sources = None
        lens = camera.centre_x, camera.centre_y, camera.aspect, any(camera.distortion), camera.upside_down
        if lens != (0.5, 0.5, 1.0, False, False):
            offsets = _ideal_offsets(camera)
            self.width, self.height = (2 * math.ceil(far + 0.5) for far in np.abs(offsets).max(axis=(0, 1)))
            self._sources = (offsets + np.array([self.width - 1, self.height - 1]) / 2).astype(np.float32)
        # The profile's light is the one that its white balance makes white.
        light = np.divide(tint, profile.colours.white_balance)
        self._light = None if (light == 1).all() else np.diag(light[::-1])

    def apply(self, frame: MatLike) -> MatLike:
        if self._sources is not None:
            frame = cv2.remap(frame, self._sources[..., 0], self._sources[..., 1], cv2.INTER_LINEAR)
        return frame if self._light is None else cv2.transform(frame, self._light)


def _ideal_offsets(camera: Camera) -> NDArray[np.float64]:
    """For each pixel of a frame, how far right of and below the axis it lies in the ideal picture."""
    focal = camera.focal * camera.width
    centre = np.array([camera.centre_x * camera.width, camera.centre_y * camera.height]) - 0.5
    matrix = np.array([[focal, 0, centre[0]], [0, focal * camera.aspect, centre[1]], [0, 0, 1]])
    pixels = np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height))).astype(np.float64)
    until = cv2.TERM_CRITERIA_COUNT, 20, 0.0
    ideal = cv2.undistortImagePoints(
        pixels.reshape(-1, 1, 2), matrix, np.array(camera.distortion), None, until
    )
    offsets = (ideal.reshape(pixels.shape) - centre) / (1, camera.aspect)
    reach = MAX_REACH * np.array([camera.width, camera.height])
    return np.asarray(np.clip(-offsets if camera.upside_down else offsets, -reach, reach), np.float64)
