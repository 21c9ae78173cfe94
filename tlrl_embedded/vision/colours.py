"""Which marker colour a pixel shows."""

from functools import lru_cache

import cv2
import numpy as np

from tlrl_embedded.model.markers import COLLAR, POSTS, Colours

LABELS = {name: label for label, name in enumerate(dict.fromkeys(sum(POSTS, COLLAR)), 1)}
"""The collar's colours are 1 to 4, in order. Any other pixel is 0."""
GREEN_WIDTH = 1.5
"""Green has this many times the tolerance: a printer mixes it from two inks, and its hue strays furthest."""


@lru_cache(maxsize=4)
def colour_table(colours: Colours) -> bytes:
    """The label of each of 32 x 32 x 32 blues, greens and reds."""
    levels = (8 * np.arange(32) + 3.5) / 255
    cube = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1).reshape(1, -1, 3)
    balanced = (cube * colours.white_balance[::-1]).astype(np.float32)
    hue, saturation, value = cv2.cvtColor(balanced, cv2.COLOR_BGR2HSV)[0].T
    hues = np.array([getattr(colours, name) for name in LABELS])
    widths = np.array([GREEN_WIDTH if name == "green" else 1 for name in LABELS])
    # The difference wraps, since red lies on both sides of 0.
    away = np.abs((hue - hues[:, None] + 180) % 360 - 180)
    near = (away <= colours.tolerance_deg * widths[:, None]).any(axis=0)
    vivid = (saturation > colours.min_saturation) & (value > colours.min_value)
    return np.where(near & vivid, away.argmin(axis=0) + 1, 0).astype(np.uint8).tobytes()
