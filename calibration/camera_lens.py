"""A lens as OpenCV and ROS describe it, and what that means for the profile."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tlrl_embedded.model.camera_profile import MAX_DISTORTION, PI_CAMERA, Camera, same_shape
from tlrl_embedded.vision.pi_camera import WHOLE_SENSOR_ADVICE, looks_cropped

MAX_OFF_CENTRE = 0.08
MAX_STRETCH = 0.1


@dataclass(frozen=True)
class Lens:
    """In pixels, with (0, 0) at the middle of the top left one."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...]
    """k1, k2, p1, p2 and k3."""

    def __str__(self) -> str:
        return (
            f"{self.width}x{self.height}: focal length {self.fx:.1f} by {self.fy:.1f} px, "
            f"centre ({self.cx:.1f}, {self.cy:.1f}), horizontal view {self.view_deg:.1f} deg."
        )

    @property
    def view_deg(self) -> float:
        return math.degrees(2 * math.atan2(self.width / 2, self.fx))

    def doubt(self) -> str | None:
        """Why no ordinary camera has this lens, if none does."""
        if not 10 <= self.view_deg <= 150:
            return f"its horizontal view is {self.view_deg:.0f} degrees, outside 10 to 150"
        if abs(self.fy / self.fx - 1) > MAX_STRETCH:
            return f"its pixels are not square (focal lengths {self.fx:.0f} and {self.fy:.0f})"
        if max(abs(self.cx / self.width - 0.5), abs(self.cy / self.height - 0.5)) > MAX_OFF_CENTRE:
            return (
                f"its centre ({self.cx:.0f}, {self.cy:.0f}) is far from the middle of "
                f"{self.width}x{self.height}, and suits about {2 * self.cx:.0f}x{2 * self.cy:.0f}"
            )
        if max(map(abs, self.distortion)) > MAX_DISTORTION:
            return f"its distortion has a term beyond ±{MAX_DISTORTION:,}"
        if self._folds():
            return "its distortion folds back on itself inside the frame"
        return None

    def check_mode(self, camera: Camera) -> None:
        """Refuses a lens that was measured on other frames than the robot's camera will give."""
        size = f"{self.width}x{self.height}"
        if self.height > self.width and camera.width >= camera.height:
            raise ValueError(
                f"this lens is for upright frames of {size}, and the camera's are "
                f"{camera.width}x{camera.height}: use its photographs as it saved them, without turning them"
            )
        if camera.source == PI_CAMERA and looks_cropped((self.width, self.height), self.view_deg):
            raise ValueError(
                f"a view of {self.view_deg:.0f} degrees at {size} looks like a mode that crops the sensor. "
                + WHOLE_SENSOR_ADVICE
            )

    def changes(self, camera: Camera) -> dict[str, Any]:
        """The profile's keys. The robot keeps its frame width, and takes the calibration's shape."""
        values = {
            "view_deg": round(self.view_deg, 3),
            "centre_x": round((self.cx + 0.5) / self.width, 5),
            "centre_y": round((self.cy + 0.5) / self.height, 5),
            "aspect": round(self.fy / self.fx, 5),
            "distortion": tuple(round(term, 6) for term in self.distortion),
            "calibrated_size": (self.width, self.height),
        }
        if not same_shape((camera.width, camera.height), (self.width, self.height)):
            values["height"] = 2 * round(camera.width * self.height / self.width / 2)
        return {f"camera.{key}": value for key, value in values.items()}

    def _folds(self) -> bool:
        """Whether rays farther off the axis stop landing farther out before the frame's side is reached."""
        k1, k2, _, _, k3 = self.distortion
        rays = np.linspace(0, 5, 1000)
        landings = rays * np.polyval([k3, k2, k1, 1], rays**2)
        rising = np.logical_and.accumulate(np.diff(landings) > 0)
        return bool(landings[rising.sum()] < max(self.cx, self.width - self.cx) / self.fx)
