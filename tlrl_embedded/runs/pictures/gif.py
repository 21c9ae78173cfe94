"""Saves pictures as an animated GIF."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from tlrl_embedded.model.files import write_atomically


def save_gif(pictures: Sequence[Image.Image], path: Path, seconds_each: float) -> None:
    # One palette for the whole film, or its colours flicker.
    samples = pictures[:: -max(1, len(pictures) // 12)]
    palette = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples])).quantize(
        128, Image.Quantize.FASTOCTREE
    )
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    film = io.BytesIO()
    first.save(film, "GIF", save_all=True, append_images=rest, duration=1000 * seconds_each, loop=0)
    write_atomically(path, film.getvalue())
