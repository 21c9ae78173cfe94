"""Finds the exposures at which lamps on the mains leave no bands in the picture."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from cv2.typing import MatLike

FLICKER_HZ = 100, 120
"""A lamp pulses twice in each cycle of 50 or 60 Hz."""
COMPARED_FRAMES = 6
MAX_OVEREXPOSURE = 1.4
"""Brighter than this, the markers' colours clip, which is worse than bands."""
NOISE = 0.005


def steady_exposures(rate: float, film: Callable[[float], Sequence[MatLike]]) -> list[float]:
    """Each whole number of the lamps' pulses that fits in a frame, in seconds. The first smears least.

    `film` gives consecutive frames at an exposure, and these tell which mains the room has.
    """
    # Bands stand still when the pulses keep step with the frames, so that mains is assumed until disproved.
    assumed, other = sorted(FLICKER_HZ, key=lambda hz: abs(math.remainder(hz, rate)))
    hz = other if banding(film(1 / assumed)) > 2 * banding(film(1 / other)) + NOISE else assumed
    return [pulses / hz for pulses in range(1, int(hz // rate) + 1)]


def banding(frames: Sequence[MatLike]) -> float:
    """How much a typical row's brightness differs between the frames, as a share of it."""
    rows = np.array([np.mean(frame, axis=(1, 2)) for frame in frames])
    return float(np.median(rows.std(axis=0) / (rows.mean(axis=0) + 1)))
