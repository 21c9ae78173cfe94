"""Finds a world's own objects in a frame: ArUco markers, and pushable things by their colour."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from tlrl_embedded.model.geometry import image_x, wrap
from tlrl_embedded.model.layout import (
    ARUCO_PIXELS,
    PUSHABLE_HUE_TOLERANCE,
    PUSHABLE_PIXELS,
    ROTATION_PIXELS,
    Marker,
    Pushable,
)
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Detection

Found = tuple[str, Detection, tuple[int, int, int, int]]

DICTIONARY = cv2.aruco.DICT_4X4_50


class LandmarkFinder:
    def __init__(self, profile: Profile) -> None:
        layout = profile.layout
        self._camera, self._colours = profile.camera, profile.colours
        self._markers = {marker.aruco: marker for marker in layout.marker}
        self._pushables = layout.pushable
        parameters = cv2.aruco.DetectorParameters()
        parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
        self._aruco = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(DICTIONARY), parameters)
        self._size = 0, 0

    def find(self, frame: MatLike) -> Iterator[Found]:
        """Each object's name, its place, and its box in the BGR frame."""
        self._size = frame.shape[1], frame.shape[0]
        if self._markers:
            outlines, numbers, _ = self._aruco.detectMarkers(frame)
            for number, outline in zip(() if numbers is None else numbers.ravel(), outlines, strict=True):
                marker = self._markers.get(int(number))
                # A smaller one may be read, but its distance cannot be trusted.
                if marker and np.ptp(outline[..., 1]) >= 0.8 * ARUCO_PIXELS:
                    yield marker.name, self._locate(marker, outline), _box(outline)
        if self._pushables:
            balanced = cv2.transform(frame, np.diag(self._colours.white_balance[::-1]))
            hsv = cv2.cvtColor(balanced, cv2.COLOR_BGR2HSV_FULL)
            for thing in self._pushables:
                yield from self._find_pushable(thing, hsv)

    def _locate(self, marker: Marker, outline: MatLike) -> Detection:
        """It is upright, so the length of each side tells that side's depth."""
        top_left, top_right, bottom_right, bottom_left = self._ideal(outline)
        (ahead, right), (other_ahead, other_right) = sides = [
            np.array([1, (top[0] + bottom[0]) / 2]) * marker.size / math.dist(top, bottom)
            for top, bottom in ((top_left, bottom_left), (top_right, bottom_right))
        ]
        middle = (sides[0] + sides[1]) / 2
        bearing = math.atan2(-middle[1], middle[0])
        heading = math.atan2(other_ahead - ahead, other_right - right)
        pixels = self._camera.focal * self._size[0] * marker.size / middle[0]
        rotation = wrap(heading - bearing) if pixels >= ROTATION_PIXELS else None
        return Detection(image_x(bearing, self._camera.focal), math.hypot(*middle), rotation)

    def _find_pushable(self, thing: Pushable, hsv: MatLike) -> Iterator[Found]:
        """The largest patch of its hue, if that has the whole cylinder's shape."""
        off = (np.arange(256) * 360 / 256 - thing.hue + 180) % 360 - 180
        hues = cv2.LUT(cv2.extractChannel(hsv, 0), (np.abs(off) <= PUSHABLE_HUE_TOLERANCE).astype(np.uint8))
        least = np.array([0, 255 * self._colours.min_saturation, 255 * self._colours.min_value])
        mask = cv2.bitwise_and(hues, cv2.inRange(hsv, least, np.full(3, 255.0)))
        patches, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not patches:
            return
        left, top, width, height = box = _box(max(patches, key=cv2.contourArea))
        if left == 0 or left + width == self._size[0]:
            return
        # The middle rows give the width to a fraction of a pixel.
        rows = mask[top + height // 4 : top + height - height // 4, left : left + width]
        half = np.count_nonzero(rows) / len(rows) / 2
        if 2 * half < max(PUSHABLE_PIXELS * 0.8, 0.7 * width - 1):
            return
        x, y = left + width / 2 - 0.5, top + height / 2 - 0.5
        points = self._ideal(
            np.array([(x - half, y), (x + half, y), (x, top - 0.5), (x, top + height - 0.5)])
        )
        one, other = np.arctan(-points[:2, 0])
        bearing, distance = (one + other) / 2, thing.radius / math.sin(abs(one - other) / 2)
        # Something that hides a side of it would make it seem far, and so too tall.
        tallest = 2 * thing.radius * self._camera.elevation / distance + thing.height
        tallest /= max(distance * math.cos(bearing) - thing.radius, 1e-3)
        if abs(points[2, 1] - points[3, 1]) < 1.25 * tallest:
            yield thing.name, Detection(image_x(bearing, self._camera.focal), distance), box

    def _ideal(self, pixels: MatLike) -> NDArray[np.float64]:
        """How far right and down each looks, for a unit ahead."""
        camera, (width, height) = self._camera, self._size
        focal = camera.focal * width
        lens = [
            (focal, 0, camera.centre_x * width - 0.5),
            (0, focal * camera.aspect, camera.centre_y * height - 0.5),
            (0, 0, 1),
        ]
        points = np.asarray(pixels, np.float64).reshape(-1, 1, 2)
        ideal = cv2.undistortPoints(points, np.array(lens), np.array(camera.distortion)).reshape(-1, 2)
        return np.asarray(-ideal if camera.upside_down else ideal, np.float64)


def _box(points: MatLike) -> tuple[int, int, int, int]:
    left, top, width, height = cv2.boundingRect(points)
    return left, top, width, height
