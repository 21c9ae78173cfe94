"""Layers for the efficient method, from nothing but the axes."""

from collections.abc import Sequence

from tlrl_embedded.learning.spaces import Axis, Layer

SINGLE_BINS = 2
JOINT_CORNERS = (81, 729, 4000, 15_000)
MAX_JOINT_AXES, MAX_JOINT_BINS = 10, 15


def automatic_layers(axes: Sequence[Axis]) -> list[Layer]:
    """A layer for each axis alone, which learns at once, and ever finer joint ones for the rest."""
    layers = [_layer([axis], SINGLE_BINS) for axis in axes]
    for corners in JOINT_CORNERS:
        for start in range(0, len(axes), MAX_JOINT_AXES):
            group = axes[start : start + MAX_JOINT_AXES]
            layers.append(_layer(group, min(round(corners ** (1 / len(group))) - 1, MAX_JOINT_BINS)))
    return list(dict.fromkeys(layers))


def _layer(axes: Sequence[Axis], bins: int) -> Layer:
    return Layer([axis.name for axis in axes], bins=[None if axis.discrete else bins for axis in axes])
