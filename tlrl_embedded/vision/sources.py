"""Frames from an image file, a video file or a live camera."""

import os
from collections.abc import Generator
from itertools import count
from pathlib import Path

import cv2
from cv2.typing import MatLike

from tlrl_embedded.model.camera_profile import Camera

# Our errors name the cause, and these logs would bury it. FFmpeg's level is read once, at its first use.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 4.10 keeps it at the top level.


def frames(source: int | str, camera: Camera) -> Generator[tuple[str, MatLike], None, None]:
    """Each frame with a name: an image's path, or `source#n` counting from 0."""
    if not is_live(source) and cv2.haveImageReader(_readable(source)):
        image = cv2.imread(str(source), cv2.IMREAD_COLOR)
        if image is None:
            raise ValueError(f"cannot decode the image {source}: the file is damaged")
        yield str(source), image
        return
    with Stream(source, camera) as stream:
        for number in count():
            frame = stream.read()
            if frame is None:
                return
            yield f"{source}#{number}", frame


def is_live(source: int | str) -> bool:
    if isinstance(source, int) or source.isdecimal():
        return True
    return source.startswith("/dev/") and not Path(source).is_file()


class Stream:
    """An open camera or video file."""

    def __init__(self, source: int | str, camera: Camera) -> None:
        self._source, self._started = source, False
        self._live = is_live(source)
        self._capture = _open_camera(source, camera) if self._live else _open_video(source)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.period = 0.0 if self._live else 1 / (rate if rate > 0 else camera.rate)
        """Seconds between a file's frames. A camera keeps its own pace, and has 0."""

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self._capture.release()

    def read(self) -> MatLike | None:
        """The next frame, or None at the end of a file. Blocks."""
        ok, frame = self._capture.read()
        if ok:
            self._started = True
            return frame
        if self._live:
            raise OSError(
                f"camera {self._source} gives no frames: check its cable, and that nothing else uses it"
            )
        if not self._started:
            raise ValueError(f"cannot decode any frame of {self._source}: give an image or a video file")
        return None


def _open_camera(source: int | str, camera: Camera) -> cv2.VideoCapture:
    device = int(source) if str(source).isdecimal() else source
    if isinstance(device, int) and not 0 <= device < 100:
        # OpenCV reads the hundreds as the choice of a backend, and -1 as any camera.
        raise ValueError(f"a camera's index must be 0 to 99, not {device}")
    capture = cv2.VideoCapture(device)
    if not capture.isOpened():
        raise OSError(
            f"cannot open camera {source}: check that it is plugged in and you are in the video group"
        )
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, camera.width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.height)
    capture.set(cv2.CAP_PROP_FPS, camera.rate)
    return capture


def _open_video(source: int | str) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(_readable(source))
    if not capture.isOpened():
        raise ValueError(f"cannot decode {source}: give an image or a video file")
    return capture


def _readable(source: int | str) -> str:
    """Raises the system's error, where OpenCV gives no cause. A full path is never taken for a URL."""
    path = Path(str(source))
    path.open("rb").close()
    return str(path.absolute())
