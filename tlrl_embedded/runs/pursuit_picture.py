"""Draws the pursuit grid from above."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from tlrl_embedded.model.pursuit import PursuitSettings

SIDE, CAPTION = 420, 28
OVERSAMPLE = 2
PAPER, INK, LINE, CAUGHT = "#f6f5f1", "#2b2f36", "#d5d3cb", "#ffe58a"
HUNTER, SAFE, DANGEROUS = "#2f6fd0", "#2e9e4f", "#d03a2f"


def draw_grid(
    settings: PursuitSettings, positions: Sequence[tuple[int, int]], captured: int, caption: str
) -> Image.Image:
    """Hunters are numbered discs, and targets diamonds that show their reward. `captured` may be -1."""
    side = OVERSAMPLE * SIDE
    cell = side / settings.size
    picture = Image.new("RGB", (side, side + OVERSAMPLE * CAPTION), INK)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(max(cell * 0.3, 1))
    pen.rectangle((0, 0, side, side), PAPER)
    if captured >= 0:
        x, y = positions[settings.hunters + captured]
        pen.rectangle((x * cell, y * cell, (x + 1) * cell, (y + 1) * cell), CAUGHT)
    for line in range(1, settings.size):
        pen.line((line * cell, 0, line * cell, side), LINE, OVERSAMPLE)
        pen.line((0, line * cell, side, line * cell), LINE, OVERSAMPLE)
    rewards = settings.target_rewards
    for piece, (column, row) in enumerate(positions):
        centre = (column + 0.5) * cell, (row + 0.5) * cell
        if piece < settings.hunters:
            pen.regular_polygon((centre, 0.38 * cell), 48, fill=HUNTER)
            label = str(piece)
        else:
            reward = rewards[piece - settings.hunters]
            pen.regular_polygon((centre, 0.47 * cell), 4, 45, SAFE if reward == max(rewards) else DANGEROUS)
            label = f"{reward:g}"
        pen.text(centre, label, "white", font, "mm")
    corner = OVERSAMPLE * 8, side + OVERSAMPLE * CAPTION / 2
    pen.text(corner, caption, PAPER, ImageFont.load_default(OVERSAMPLE * 14), "lm")
    return picture.reduce(OVERSAMPLE)
