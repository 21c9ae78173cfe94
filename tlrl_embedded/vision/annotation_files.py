"""Saves annotated frames as a video, an image or a folder of images."""

import errno
from pathlib import Path
from typing import Self

import cv2
from cv2.typing import MatLike

from tlrl_embedded.model.files import PRIVATE, write_atomically
from tlrl_embedded.vision.sources import name_for_opencv

CODECS = {".avi": "MJPG", ".mp4": "mp4v"}
IMAGES = (".png", ".jpg", ".jpeg")


class Album:
    """A context manager. The path's suffix picks the form; nothing is made until the first frame."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._suffix, self._rate = path, path.suffix.lower(), rate
        if self._suffix not in (*CODECS, *IMAGES, ""):
            raise ValueError(f"cannot write {path}: name a folder, or a {', '.join([*CODECS, *IMAGES])} file")
        if path.exists() and (self._suffix or not path.is_dir() or any(path.iterdir())):
            raise FileExistsError(errno.EEXIST, "it exists already; give --out another name", str(path))
        self._video: cv2.VideoWriter | None = None
        self._size, self._count = (0, 0), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._video is not None:
            self._video.release()

    @property
    def full(self) -> bool:
        return self._suffix in IMAGES and self._count > 0

    def add(self, picture: MatLike) -> None:
        if self._suffix in CODECS:
            self._film(picture)
        else:
            path = self._path if self._suffix else self._path / f"{self._count:06}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(PRIVATE)
            write_atomically(path, cv2.imencode(path.suffix, picture)[1].tobytes())
        self._count += 1

    def _film(self, picture: MatLike) -> None:
        if self._video is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(PRIVATE)
            self._size = picture.shape[1], picture.shape[0]
            codec = cv2.VideoWriter.fourcc(*CODECS[self._suffix])
            self._video = cv2.VideoWriter(name_for_opencv(self._path), codec, self._rate, self._size)
            if not self._video.isOpened():
                self._path.unlink(missing_ok=True)
                raise OSError(f"OpenCV cannot write the video {self._path}")
        # OpenCV drops a frame of another size without a word.
        self._video.write(cv2.resize(picture, self._size))
