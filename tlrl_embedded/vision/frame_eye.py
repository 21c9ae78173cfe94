"""The base of a user's own eye that keeps our camera handling."""

from abc import ABC, abstractmethod

from cv2.typing import MatLike

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.vision.camera_eye import CameraEye


class FrameEye(CameraEye, ABC):
    """Reads `camera.source` in a thread, and calls `detect` on the newest frame."""

    def __init__(self, profile: Profile, clock: Clock) -> None:
        super().__init__(profile, clock, self.detect)
        self.profile = profile

    @abstractmethod
    def detect(self, frame: MatLike, time: float) -> Sighting:
        """The objects in a BGR frame that was exposed at `time`."""
