"""Which layer decides, and what the policy does, over two of a learner's axes."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.model.errors import hint

MAX_SIDE = 100
# For a whole map: the states that are looked at, and how many of them are taken apart by layer.
MAX_STATES, MAX_COMPARISONS = 400_000, 40_000


class Side(NamedTuple):
    """One side of a map. `bins` counts equal steps over the axis's range; an unseen value precedes them."""

    axis: Axis
    bins: int

    @property
    def points(self) -> NDArray[np.float64]:
        """A value in each bin: its label if the axis is discrete, or else its middle."""
        axis = self.axis
        steps = np.arange(self.bins) + 0.5
        if axis.discrete:
            labels = np.floor(steps * axis.bins / self.bins)
            seen = axis.low + labels * (axis.high - axis.low) / axis.bins
        else:
            seen = axis.low + steps * (axis.high - axis.low) / self.bins
        return seen if axis.unseen is None else np.append(axis.unseen, seen)


class Attention(NamedTuple):
    """Means over the other axes, with a row for each point of `y`. NaN where no action is preferred."""

    x: Side
    y: Side | None
    dominance: NDArray[np.float64]
    """(rows, columns, layers): how often the layer alone picks the action that all layers together pick."""
    greedy: NDArray[np.float64]
    """(rows, columns, actions): how often each action is picked."""


def map_attention(learner: Learner, x: str | None = None, y: str | None = None) -> Attention:
    """The first layer's dominance is the paper's D1 (its equation 6). The learner is not affected."""
    finest = _finest_bins(learner)
    shown = _shown_axes(learner, finest, [x, y])
    sides = [Side(learner.axes[i], min(finest[i], MAX_SIDE)) for i in shown]
    pixels = list(product(*(side.points for side in reversed(sides))))
    others = [
        Side(axis, min(bins, MAX_STATES)).points if bins and i not in shown else np.array([axis.low])
        for i, (axis, bins) in enumerate(zip(learner.axes, finest, strict=True))
    ]
    states = _spread_over(others, MAX_STATES // len(pixels))
    dominance = np.full((len(pixels), len(learner.layers)), np.nan)
    greedy = np.full((len(pixels), learner.actions), np.nan)
    for i, pixel in enumerate(pixels):
        states[:, shown[::-1]] = pixel
        best = _best(np.array([learner.values(state) for state in states]))
        decided = np.flatnonzero(~best.all(axis=1))[: max(MAX_COMPARISONS // len(pixels), 10)]
        if decided.size:
            together = best[decided, None]
            alone = _best(np.array([learner.layer_values(state) for state in states[decided]]))
            # The chance that the two agree, if both break ties by the same random order.
            dominance[i] = ((alone & together).sum(axis=2) / (alone | together).sum(axis=2)).mean(axis=0)
            greedy[i] = (together / together.sum(axis=2, keepdims=True)).mean(axis=(0, 1))
    shape = (len(pixels) // len(sides[0].points), len(sides[0].points), -1)
    return Attention(
        sides[0], sides[1] if sides[1:] else None, dominance.reshape(shape), greedy.reshape(shape)
    )


def mean_attention(maps: Sequence[Attention]) -> Attention:
    """Each cell is the mean over the maps that have a preference in it."""
    dominance, greedy = (
        np.ma.masked_invalid(shares).mean(axis=0).filled(np.nan)
        for shares in ([each.dominance for each in maps], [each.greedy for each in maps])
    )
    return maps[0]._replace(dominance=dominance, greedy=greedy)


def _best(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    best: NDArray[np.bool_] = values == values.max(axis=-1, keepdims=True)
    return best


def _finest_bins(learner: Learner) -> list[int]:
    """For each axis, the most bins that any layer gives it; 0 if none uses it."""
    own = {axis.name: axis.bins for axis in learner.axes}
    finest = dict.fromkeys(own, 0)
    for layer in learner.layers:
        for i, name in enumerate(layer.axis_names):
            finest[name] = max(finest[name], (layer.bins[i] if layer.bins else None) or own[name])
    return list(finest.values())


def _shown_axes(learner: Learner, finest: list[int], wanted: list[str | None]) -> list[int]:
    """By default the finest axes of the first layer, and then of the others."""
    used = {axis.name: i for i, axis in enumerate(learner.axes) if finest[i]}
    for name in wanted:
        if name is not None and name not in used:
            raise ValueError(f"no layer of the policy has an axis {name!r}; {hint(name, used)}")
    if wanted[0] is not None and wanted[0] == wanted[1]:
        raise ValueError(f"a map needs two different axes, but both are {wanted[0]!r}")
    ranked = sorted(used, key=lambda name: (name not in learner.layers[0].axis_names, -finest[used[name]]))
    spare = (name for name in ranked if name not in wanted)
    return [used[chosen] for name in wanted if (chosen := name or next(spare, None))]


def _spread_over(points: list[NDArray[np.float64]], most: int) -> NDArray[np.float64]:
    """Every combination in a shuffled order, or a sample if there are more than `most`."""
    random = np.random.default_rng(0)
    if math.prod(map(len, points)) <= most:
        return random.permutation(np.array(list(product(*points))))
    return np.column_stack([random.choice(values, most) for values in points])
