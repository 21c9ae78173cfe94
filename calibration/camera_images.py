"""Photographs that stand in for the live camera."""

from collections.abc import Iterator
from pathlib import Path

from cv2.typing import MatLike
from PIL import ExifTags, Image

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.vision.sources import frames

SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
MAX_IMAGES = 200


def images_in(folder: Path, as_stored: bool = False) -> Iterator[MatLike]:
    """In order of name. Other files, and hidden ones, are passed over."""
    paths = sorted(
        path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
    )
    if not 0 < len(paths) <= MAX_IMAGES:
        raise ValueError(
            f"{folder} holds {len(paths)} images: give a folder of 1 to {MAX_IMAGES} photographs"
        )
    for path in paths:
        if as_stored and path.suffix.lower() in (".tif", ".tiff") and _is_turned(path):
            raise ValueError(
                f"{path} has an orientation tag, which OpenCV always obeys in a TIFF. "
                "The lens belongs to the unturned pixels: remove the tag, or use JPEG or PNG"
            )
    return (frame for path in paths for _, frame in frames(str(path), Camera(), as_stored))


def _is_turned(path: Path) -> bool:
    with Image.open(path) as image:
        return bool(image.getexif().get(ExifTags.Base.Orientation, 1) != 1)
