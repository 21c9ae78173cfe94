"""Draws the pursuit grid from above."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tlrl_embedded.model.pursuit import PursuitSettings

SIDE, CAPTION, SMALLEST_CELL = 420, 28, 6
OVERSAMPLE = 3
PAPER, INK, LINE, CAUGHT = "#f6f5f1", "#2b2f36", "#d5d3cb", "#ffe58a"
HUNTER, SAFE, DANGEROUS = "#2f6fd0", "#2e9e4f", "#d03a2f"


def draw_grid(
    settings: PursuitSettings, positions: Sequence[tuple[int, int]], captured: int, caption: str
) -> Image.Image:
    """Hunters are numbered discs, and targets diamonds that show their reward. `captured` may be -1."""
    cell, rewards = max(SIDE // settings.size, SMALLEST_CELL), settings.target_rewards
    tiles = [_tile(cell, PAPER, HUNTER, str(hunter)) for hunter in range(settings.hunters)]
    for target, reward in enumerate(rewards):
        colour = SAFE if reward == max(rewards) else DANGEROUS
        tiles.append(_tile(cell, CAUGHT if target == captured else PAPER, colour, f"{reward:g}"))
    picture = _empty_grid(cell, settings.size).copy()
    for tile, (x, y) in zip(tiles, positions, strict=True):
        picture.paste(tile, (x * cell, y * cell))
    corner = 8, picture.height - CAPTION / 2
    ImageDraw.Draw(picture).text(corner, caption, PAPER, ImageFont.load_default(14), "lm")
    return picture


@lru_cache(maxsize=1)
def _empty_grid(cell: int, size: int) -> Image.Image:
    picture = Image.new("RGB", (cell * size, cell * size + CAPTION), INK)
    picture.paste(Image.fromarray(np.tile(np.asarray(_tile(cell, PAPER, None, "")), (size, size, 1))))
    return picture


@lru_cache(maxsize=256)
def _tile(cell: int, ground: str, piece: str | None, label: str) -> Image.Image:
    side = OVERSAMPLE * cell
    tile, centre = Image.new("RGB", (side, side), LINE), ((side - OVERSAMPLE) / 2,) * 2
    pen = ImageDraw.Draw(tile)
    pen.rectangle((0, 0, side - OVERSAMPLE - 1, side - OVERSAMPLE - 1), ground)
    if piece == HUNTER:
        pen.regular_polygon((*centre, 0.38 * side), 48, fill=piece)
    elif piece:
        pen.regular_polygon((*centre, 0.47 * side), 4, 45, piece)
    pen.text(centre, label, "white", ImageFont.load_default(0.3 * side), "mm")
    return tile.reduce(OVERSAMPLE)
