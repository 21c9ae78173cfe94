"""From positions in the upright frame to the rays of an ideal, centred pinhole."""

import math

from tlrl_embedded.model.camera_profile import Camera


class Lens:
    def __init__(self, camera: Camera) -> None:
        self.focal = camera.focal
        self._aspect = camera.aspect
        self._k1, self._k2, self._p1, self._p2, self._k3 = camera.distortion
        self._rounds = 12 if any(camera.distortion) else 0
        self._centre_x, self._centre_y = camera.centre_x, camera.centre_y
        if camera.upside_down:
            # Half a turn moves the centre and negates the tangential terms.
            self._centre_x, self._centre_y = 1 - self._centre_x, 1 - self._centre_y
            self._p1, self._p2 = -self._p1, -self._p2
        self._right = self._down = 0.0
        self.resize(camera.width, camera.height)

    def resize(self, width: int, height: int) -> None:
        self.pixel = 1 / (self.focal * width)
        """A pixel's width in radians, on the axis."""
        self._axis_x, self._axis_y = self._centre_x * width, self._centre_y * height

    def bearing(self, x: float, y: float) -> float:
        """Radians to the left of the axis."""
        self._trace(x, y)
        return -math.atan(self._right)

    def drop(self, x: float, y: float) -> float:
        """Metres down for each metre along the axis."""
        self._trace(x, y)
        return self._down

    def _trace(self, x: float, y: float) -> None:
        """Inverts OpenCV's model as `undistortPoints` does, whose call alone costs more than a marker."""
        seen_x, seen_y = (x - self._axis_x) * self.pixel, (y - self._axis_y) * self.pixel / self._aspect
        x, y = seen_x, seen_y
        for _ in range(self._rounds):
            square = x * x + y * y
            radial = 1 + square * (self._k1 + square * (self._k2 + square * self._k3))
            if not radial > 0:
                x = y = float("nan")
                break
            x, y = (
                (seen_x - 2 * self._p1 * x * y - self._p2 * (square + 2 * x * x)) / radial,
                (seen_y - 2 * self._p2 * x * y - self._p1 * (square + 2 * y * y)) / radial,
            )
        self._right, self._down = x, y
