"""Draws the pursuit grid from above, and films a trial on it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tlrl_embedded.learning.streams import EVALUATION_STREAM
from tlrl_embedded.sim.film import CAPTION, save_gif
from tlrl_embedded.sim.plan_view import INK, PAPER
from tlrl_embedded.tasks.pursuit.environment import PursuitEnvironment, Trial
from tlrl_embedded.tasks.pursuit.settings import PursuitSettings
from tlrl_embedded.tasks.pursuit.team import Team

SIDE, SMALLEST_CELL = 420, 6
OVERSAMPLE = 3
LINE, CAUGHT = "#d5d3cb", "#ffe58a"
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


CANDIDATES = 21
MAX_FRAMES, HELD_FRAMES, FRAME_SECONDS = 80, 6, 0.3


def typical_trial(environment: PursuitEnvironment, team: Team, seed: int) -> Trial:
    """The median, by length, of a few fresh trials."""
    frozen = team.frozen()
    films = [environment.trace(frozen, EVALUATION_STREAM, seed, trial) for trial in range(CANDIDATES)]
    return sorted(films, key=lambda film: len(film.positions))[CANDIDATES // 2]


def draw_film(film: Trial, settings: PursuitSettings, method: str, path: Path) -> None:
    """Of a long trial, only the end."""
    last = len(film.positions) - 1
    pictures = [
        draw_grid(settings, film.positions[step].tolist(), -1, f"{method}, step {step}")
        for step in range(last)[-MAX_FRAMES:]
    ]
    outcome = "no capture" if film.captured < 0 else f"reward {settings.target_rewards[film.captured]:g}"
    end = draw_grid(
        settings, film.positions[last].tolist(), film.captured, f"{method}, step {last}: {outcome}"
    )
    save_gif([*pictures, *[end] * HELD_FRAMES], path, FRAME_SECONDS)
