"""Frames from an image file, a video file or a live camera."""

import os
from collections.abc import Generator
from itertools import count
from pathlib import Path
from typing import Any

import cv2
from cv2.typing import MatLike

from tlrl_embedded.model.camera_profile import PI_CAMERA, Camera
from tlrl_embedded.vision.pi_camera import PiCamera
from tlrl_embedded.vision.usb_camera import UsbCamera

# Our errors name the cause, and these logs would bury it. FFmpeg's level is read once, at its first use.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 4.10 keeps it at the top level.


def frames(
    source: int | str, camera: Camera, as_stored: bool = False
) -> Generator[tuple[str, MatLike], None, None]:
    """Each frame with a name: an image's path, or `source#n` counting from 0.

    A file is turned by its orientation tag, unless `as_stored` is set or the camera is calibrated: a lens
    belongs to the pixels as the sensor gave them.
    """
    if not is_live(source) and cv2.haveImageReader(_readable(source)):
        turning = cv2.IMREAD_IGNORE_ORIENTATION if as_stored or camera.calibrated_size else 0
        try:
            image = cv2.imread(str(source), cv2.IMREAD_COLOR | turning)
        except cv2.error as error:
            raise ValueError(f"cannot decode the image {source}: it is too large") from error
        if image is None:
            raise ValueError(f"cannot decode the image {source}: the file is damaged")
        camera.check_shape(image.shape[1], image.shape[0], str(source))
        yield str(source), image
        return
    with Stream(source, camera, as_stored) as stream:
        for number in count():
            frame = stream.read()
            if frame is None:
                return
            yield f"{source}#{number}", frame


def is_live(source: int | str) -> bool:
    if isinstance(source, int) or source.isdecimal() or source == PI_CAMERA:
        return True
    return source.startswith("/dev/") and not Path(source).is_file()


class Stream:
    """An open camera or video file. `as_stored` is as for `frames`."""

    def __init__(self, source: int | str, camera: Camera, as_stored: bool = False) -> None:
        self._device: PiCamera | UsbCamera | _Video
        self.period = 0.0
        """Seconds between a file's frames. A camera keeps its own pace, and has 0."""
        if is_live(source):
            camera.check_shape(camera.width, camera.height, "camera.width by camera.height")
            self._device = PiCamera(camera) if source == PI_CAMERA else UsbCamera(source, camera)
        else:
            self._device = _Video(str(source), camera, turned=not (as_stored or camera.calibrated_size))
            self.period = 1 / self._device.rate

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self._device.close()

    def read(self) -> MatLike | None:
        """The next frame, or None at the end of a file. Blocks."""
        return self._device.read()

    def lock(self) -> dict[str, Any]:
        """Let the camera adapt to the light, then hold it. Returns the [camera] keys that restore this."""
        return self._device.lock()


class _Video:
    def __init__(self, source: str, camera: Camera, turned: bool) -> None:
        self._source, self._camera, self._started = source, camera, False
        self._capture = cv2.VideoCapture(_readable(source))
        if not self._capture.isOpened():
            raise ValueError(f"cannot decode {source}: give an image or a video file")
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, int(turned))
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if rate > 0 else camera.rate

    def read(self) -> MatLike | None:
        ok, frame = self._capture.read()
        if ok:
            self._started = True
            self._camera.check_shape(frame.shape[1], frame.shape[0], self._source)
            return frame
        if not self._started:
            raise ValueError(f"cannot decode any frame of {self._source}: give an image or a video file")
        return None

    def lock(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        self._capture.release()


def _readable(source: int | str) -> str:
    """Raises the system's error, where OpenCV gives no cause."""
    path = Path(str(source))
    path.open("rb").close()
    return name_for_opencv(path)


def name_for_opencv(path: Path) -> str:
    """In full, so that it is never taken for a URL. One that is not UTF-8 would crash the process."""
    try:
        return str(path.absolute()).encode().decode()
    except UnicodeEncodeError as error:
        raise ValueError(f"OpenCV cannot open {path.absolute()}: its name is not UTF-8; rename it") from error
