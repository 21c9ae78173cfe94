"""Labels each pixel with the marker colour that it shows."""

import cv2
import numpy as np
from cv2.typing import MatLike

from tlrl_embedded.model.markers import COLLAR, POSTS
from tlrl_embedded.model.profile import Colours

LABELS = {name: 1 << bit for bit, name in enumerate(dict.fromkeys(sum(POSTS, COLLAR)))}
"""A bit for each colour; any other pixel is 0."""


class Labeller:
    def __init__(self, colours: Colours) -> None:
        hues = np.array([getattr(colours, name) for name in LABELS])
        # OpenCV counts hue in steps of 2 degrees. The difference wraps, since red lies on both sides of 0.
        away = np.abs((2.0 * np.arange(256)[:, None] - hues + 180) % 360 - 180)
        nearest = np.array(list(LABELS.values()))[away.argmin(axis=1)]
        self._label_of_hue = np.where(away.min(axis=1) <= colours.tolerance_deg, nearest, 0).astype(np.uint8)
        self._min_saturation = 255 * colours.min_saturation
        self._min_value = 255 * colours.min_value

    def label(self, frame: MatLike) -> MatLike:
        hue, saturation, value = cv2.split(cv2.cvtColor(frame, cv2.COLOR_BGR2HSV))
        labels = cv2.LUT(hue, self._label_of_hue)
        labels &= cv2.threshold(saturation, self._min_saturation, 255, cv2.THRESH_BINARY, saturation)[1]
        labels &= cv2.threshold(value, self._min_value, 255, cv2.THRESH_BINARY, value)[1]
        return labels
