"""Estimates the colour of the light from the scenery, with no help from the markers."""

from collections.abc import Sequence

import numpy as np
from cv2.typing import MatLike

DARK, CLIPPED = 20, 250
SAMPLES = 2000
"""About this many pixels are read from each frame."""
SAME_TINT = 0.25
"""How far from the typical tint, in log ratios, a pixel still counts as grey scenery."""

Gains = tuple[float, float, float]


def likely_gains(frames: Sequence[MatLike]) -> list[Gains]:
    """Red, green and blue gains: if most of the scene is grey, and if only its brightest part is."""
    strides = [max(1, int((frame.size / 3 / SAMPLES) ** 0.5)) for frame in frames]
    pixels = np.concatenate(
        [np.asarray(frame)[::n, ::n, ::-1].reshape(-1, 3) for frame, n in zip(frames, strides, strict=True)]
    )
    levels = np.log(pixels[(pixels.min(axis=1) > DARK) & (pixels.max(axis=1) < CLIPPED)].astype(float))
    if len(levels) < 100:
        return []
    brightness = levels.mean(axis=1)
    tints = levels - brightness[:, None]
    guesses = []
    for part in tints, tints[brightness >= np.percentile(brightness, 90)]:
        away = np.linalg.norm(part - np.median(part, axis=0), axis=1)
        tint = part[away <= max(SAME_TINT, np.median(away))].mean(axis=0)
        red, green, blue = np.exp(-tint).clip(0.25, 4).round(3).tolist()
        guesses.append((red, green, blue))
    return guesses
