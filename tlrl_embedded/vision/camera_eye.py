"""The eye of a real robot: a camera, or a video file that stands in for one."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Self

from cv2.typing import MatLike

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.vision.detector import Detector
from tlrl_embedded.vision.sources import Stream

FIRST_FRAME_TIMEOUT = 10.0
CLOSE_TIMEOUT = 0.5


def new_detector(profile: Profile) -> Detector:
    """That of the built-in eye which the profile names."""
    detector: Detector = resolve_name(profile.camera.built_in_eye.detector)(profile)
    return detector


class CameraEye:
    """A context manager. A thread drains the camera, so that `look` never meets a queue of old frames."""

    def __init__(
        self, profile: Profile, clock: Clock, detect: Callable[[MatLike, float], Sighting] | None = None
    ) -> None:
        self._camera, self._clock = profile.camera, clock
        self._detect = detect or new_detector(profile).detect
        self._thread = threading.Thread(target=self._capture, name="camera", daemon=True)
        self._answered, self._closing = threading.Event(), threading.Event()
        self._newest: tuple[MatLike, float] | None = None
        self._detected: tuple[MatLike, float] | None = None
        self._sighting = Sighting(float("-inf"), {})
        self.error: Exception | None = None
        """Why frames stopped, if the source failed or the video ended."""

    def __enter__(self) -> Self:
        self._thread.start()
        try:
            self._answered.wait(FIRST_FRAME_TIMEOUT)
            if self._newest is None:
                raise self.error or TimeoutError(
                    f"camera {self._camera.source} gave no frame in time: check its cable"
                )
            self.look()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        # A thread stuck in a read is left behind; it releases the camera if the read ever returns.
        self._closing.set()
        self._thread.join(CLOSE_TIMEOUT)

    @property
    def frame(self) -> MatLike | None:
        """The one behind the latest sighting."""
        return None if self._detected is None else self._detected[0]

    def look(self) -> Sighting:
        newest = self._newest
        if newest is not None and newest is not self._detected:
            frame, arrival = self._detected = newest
            self._sighting = self._detect(frame, arrival - self._camera.latency)
        return self._sighting

    def _capture(self) -> None:
        try:
            with Stream(self._camera.source, self._camera) as stream:
                frame, due = stream.read(), time.monotonic()
                while frame is not None and not self._closing.wait(due - time.monotonic()):
                    self._newest = frame, self._clock.now()
                    self._answered.set()
                    frame, due = stream.read(), due + stream.period
                if frame is None:
                    raise EOFError(f"the video {self._camera.source} has ended")
        except Exception as error:
            self.error = error
        finally:
            self._answered.set()


class FrameEye(CameraEye, ABC):
    """The base of a user's own eye: it reads `camera.source`, and calls `detect` on the newest frame."""

    def __init__(self, profile: Profile, clock: Clock) -> None:
        super().__init__(profile, clock, self.detect)
        self.profile = profile

    @abstractmethod
    def detect(self, frame: MatLike, time: float) -> Sighting:
        """The objects in a BGR frame that was exposed at `time`."""
