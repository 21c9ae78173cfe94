"""What a learner sees (axes) and the tables that it keeps over them (layers)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tlrl_embedded.learning.checks import distinct, real, several, whole

MAX_BINS = 2**26
MAX_LAYER_AXES = 30  # with tilings and actions, the 32 dimensions that any NumPy allows
MAX_TILINGS = 256
MAX_WEIGHT = 1000


@dataclass(frozen=True)
class Axis:
    """One number of an observation, cut into equal bins. Values outside the range fall in the edge bins.

    A value equal to `unseen` gets a bin of its own. A `discrete` axis holds labels, one on the lower edge
    of each bin, so automatic layers never merge its bins. The `unit` is for people who read rules.
    """

    name: str
    low: float
    high: float
    bins: int
    unseen: float | None = None
    discrete: bool = False
    unit: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ValueError(f"an axis's name must be a non-empty string, not {self.name!r}")
        label = f"axis {self.name!r}"
        if not isinstance(self.unit, str):
            raise ValueError(f"{label}: unit must be a string, not {self.unit!r}")
        vars(self).update(
            low=real(f"{label}: low", self.low),
            high=real(f"{label}: high", self.high),
            bins=whole(f"{label}: bins", self.bins, 1, MAX_BINS),
            unseen=None if self.unseen is None else real(f"{label}: unseen", self.unseen),
        )
        if self.low >= self.high:
            raise ValueError(f"{label}: low ({self.low:g}) must be less than high ({self.high:g})")
        if math.isinf((self.high - self.low) * self.bins):
            raise ValueError(f"{label}: the range is too wide to cut into bins; give the range that matters")


@dataclass(frozen=True)
class Layer:
    """A table of action values over some of the axes.

    It counts `weight` times in the combined value, and learns at `alpha` (by default the learner's).
    With several `tilings` it is the mean of that many meshes, each offset by a fraction of a bin.
    `bins` overrides each axis's own count, unless None, so that coarse and fine layers can share an axis.
    """

    axis_names: Sequence[str]
    weight: float = 1.0
    alpha: float | None = None
    tilings: int = 1
    bins: Sequence[int | None] | None = None

    def __post_init__(self) -> None:
        vars(self).update(
            axis_names=several("a layer's axis names", self.axis_names, str, MAX_LAYER_AXES),
            weight=real("a layer's weight", self.weight, 0, MAX_WEIGHT),
            alpha=None if self.alpha is None else real("a layer's alpha", self.alpha, 0, 1),
            tilings=whole("a layer's tilings", self.tilings, 1, MAX_TILINGS),
        )
        distinct("a layer's axis names", self.axis_names)
        if self.bins is not None:
            counts = several("a layer's bins", self.bins, object, MAX_LAYER_AXES)
            if len(counts) != len(self.axis_names):
                raise ValueError(
                    f"a layer's bins must be one count for each of {', '.join(self.axis_names)}, not {counts}"
                )
            checked = (None if n is None else whole("a layer's bin count", n, 1, MAX_BINS) for n in counts)
            vars(self).update(bins=tuple(checked))
