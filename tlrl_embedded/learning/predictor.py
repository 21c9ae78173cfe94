"""The ego-motion predictor: how the partner would look now, had it not moved.

Its inputs are the changes that rigid geometry expects from the robot's odometry. Least squares
weighs them, and so absorbs what odometry gets wrong: slip, an uneven pair of wheels, the neck's scale.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tlrl_embedded.model.geometry import length, wrap
from tlrl_embedded.model.trail import Pose

FEATURES = 5
MAX_WEIGHT = 1e30
MIN_MOVES = 4 * FEATURES


class View(NamedTuple):
    """The partner as the camera saw it, and the robot's odometry at that moment."""

    bearing: float
    distance: float
    rotation: float | None
    viewpoint: Pose


class Predictor:
    def __init__(self, weights: Sequence[Sequence[float]]) -> None:
        """A row of weights each for the change in bearing, distance and rotation."""
        table = np.array(weights, dtype=float)
        if table.shape != (3, FEATURES) or not (np.abs(table) <= MAX_WEIGHT).all():
            raise ValueError(f"a predictor needs 3 rows of {FEATURES} finite weights, within ±{MAX_WEIGHT:g}")
        self.weights: list[list[float]] = table.tolist()

    @classmethod
    def fit(cls, moves: Sequence[tuple[View, View]]) -> Self:
        """Learn from views of a motionless partner before and after each move."""
        features, changes = [], []
        for a, b in moves:
            if a.rotation is not None and b.rotation is not None:
                features.append(_features(a, b.viewpoint))
                changes.append(
                    (b.bearing - a.bearing, b.distance - a.distance, wrap(b.rotation - a.rotation))
                )
        if len(changes) < MIN_MOVES:
            raise ValueError(
                f"the predictor needs {MIN_MOVES} moves with the partner in view, and got {len(changes)}; "
                "check that the profile's camera can see its collar"
            )
        return cls(np.linalg.lstsq(features, changes, rcond=None)[0].T.tolist())

    def predict(self, before: View, viewpoint: Pose) -> View:
        a, b, c, d, e = _features(before, viewpoint)
        bearing, distance, rotation = [
            w[0] * a + w[1] * b + w[2] * c + w[3] * d + w[4] * e for w in self.weights
        ]
        turned = None if before.rotation is None else before.rotation + rotation
        return View(before.bearing + bearing, before.distance + distance, turned, viewpoint)


def _features(before: View, now: Pose) -> tuple[float, float, float, float, float]:
    """Parallax, change of range, body turn, neck turn and forward travel."""
    then = before.viewpoint
    direction = then.heading + then.neck + before.bearing
    dx, dy = now.x - then.x, now.y - then.y
    along = before.distance - dx * math.cos(direction) - dy * math.sin(direction)
    across = dx * math.sin(direction) - dy * math.cos(direction)
    return (
        math.atan2(across, along),
        length(along, across) - before.distance,
        now.heading - then.heading,
        now.neck - then.neck,
        dx * math.cos(then.heading) + dy * math.sin(then.heading),
    )
