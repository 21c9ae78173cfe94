"""A task's mirror symmetry, which makes each lesson count twice."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Symmetry:
    """In the mirror, action `i` becomes `actions[i]`, each pair in `swap` trades values, and each axis in
    `flip` is reflected about the middle of its range.
    """

    actions: Sequence[int]
    flip: Sequence[str] = ()
    swap: Sequence[Sequence[str]] = ()
