"""Labels each pixel with the marker colour that it shows."""

import cv2
import numpy as np
from cv2.typing import MatLike

from tlrl_embedded.model.marker_profile import Colours
from tlrl_embedded.model.markers import COLLAR, POSTS

LABELS = {name: 1 << bit for bit, name in enumerate(dict.fromkeys(sum(POSTS, COLLAR)))}
"""A bit for each colour; any other pixel is 0."""
STRIDE = 4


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
        """Most of a frame holds no marker colour, so a sparse look first finds the part worth reading."""
        sparse = cv2.resize(frame, None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_NEAREST)
        left, top, width, height = cv2.boundingRect(self._label_all(sparse))
        labels = np.zeros(frame.shape[:2], np.uint8)
        if width:
            rows = slice(STRIDE * max(top - 2, 0), STRIDE * (top + height + 2))
            columns = slice(STRIDE * max(left - 2, 0), STRIDE * (left + width + 2))
            labels[rows, columns] = self._label_all(frame[rows, columns])
        return labels

    def _label_all(self, frame: MatLike) -> MatLike:
        hue, saturation, value = cv2.split(cv2.cvtColor(frame, cv2.COLOR_BGR2HSV))
        _, vivid = cv2.threshold(saturation, self._min_saturation, 255, cv2.THRESH_BINARY)
        _, bright = cv2.threshold(value, self._min_value, 255, cv2.THRESH_BINARY)
        return cv2.bitwise_and(cv2.LUT(hue, self._label_of_hue), cv2.bitwise_and(vivid, bright))
