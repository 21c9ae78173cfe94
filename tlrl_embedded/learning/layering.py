"""Layers for the efficient method, from nothing but the axes."""

from collections.abc import Sequence

from tlrl_embedded.learning.spaces import Axis, Layer

SINGLE_BINS = 8
JOINT_CORNERS = 256
MAX_JOINT_AXES = 10


def automatic_layers(axes: Sequence[Axis]) -> list[Layer]:
    """A layer for each axis alone, which learns at once, and joint ones for what they miss."""
    singles = [Layer([axis.name], bins=[None if axis.discrete else SINGLE_BINS]) for axis in axes]
    groups = [axes[start : start + MAX_JOINT_AXES] for start in range(0, len(axes), MAX_JOINT_AXES)]
    return singles + [_joint(group) for group in groups if len(group) > 1]


def _joint(axes: Sequence[Axis]) -> Layer:
    bins = max(1, round(JOINT_CORNERS ** (1 / len(axes))) - 1)
    return Layer([axis.name for axis in axes], bins=[None if axis.discrete else bins for axis in axes])
