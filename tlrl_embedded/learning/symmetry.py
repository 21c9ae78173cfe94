"""A task's mirror symmetry, which makes each lesson count twice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tlrl_embedded.learning.checks import distinct, whole
from tlrl_embedded.learning.spaces import Axis


class Reflection(NamedTuple):
    """In the mirror an axis shows `offset + scale * observation[source]`, unless that is `unseen`."""

    source: int
    scale: float
    offset: float
    unseen: float


class Mirror(NamedTuple):
    axes: list[Reflection]
    actions: Sequence[int]


@dataclass(frozen=True)
class Symmetry:
    """In the mirror, action `i` becomes `actions[i]`, each pair in `swap` trades values, and each axis in
    `flip` is reflected about the middle of its range.
    """

    actions: Sequence[int]
    flip: Sequence[str] = ()
    swap: Sequence[Sequence[str]] = ()

    def __post_init__(self) -> None:
        if isinstance(self.flip, str) or any(isinstance(pair, str) or len(pair) != 2 for pair in self.swap):
            raise ValueError("a symmetry's flip lists axis names, and its swap lists pairs of them")
        actions = tuple(whole("a symmetry's action", a, 0, len(self.actions) - 1) for a in self.actions)
        if any(actions[mirrored] != action for action, mirrored in enumerate(actions)):
            raise ValueError(f"mirroring twice must give each action back, but {actions} does not")
        vars(self).update(actions=actions, flip=tuple(self.flip), swap=tuple(map(tuple, self.swap)))
        distinct("the axes that a symmetry swaps", (name for pair in self.swap for name in pair))

    def mirror(self, axes: Sequence[Axis], actions: int) -> Mirror:
        if len(self.actions) != actions:
            raise ValueError(f"the symmetry mirrors {len(self.actions)} actions, but there are {actions}")
        names = [axis.name for axis in axes]
        partners = {a: b for pair in self.swap for a, b in (pair, pair[::-1])}
        for name in (*self.flip, *partners):
            if name not in names:
                raise ValueError(
                    f"the symmetry has the unknown axis {name!r}; the axes are {', '.join(names)}"
                )
        reflections = []
        for axis in axes:
            source = names.index(partners.get(axis.name, axis.name))
            if axes[source].unseen != axis.unseen or (names[source] in self.flip) != (axis.name in self.flip):
                raise ValueError(f"{axis.name} and {names[source]} swap, so they must share unseen and flip")
            top = axis.high - (axis.high - axis.low) / axis.bins if axis.discrete else axis.high
            scale, offset = (-1, axis.low + top) if axis.name in self.flip else (1, 0)
            reflections.append(
                Reflection(source, scale, offset, math.nan if axis.unseen is None else axis.unseen)
            )
        return Mirror(reflections, self.actions)
