"""`--break`: one part of a simulated robot fails, so that its owner can see what then happens."""

import math

from tlrl_embedded.sim.body import Body

BREAKS_AT = 2.0
FLAT_CHARGE = 0.675
"""Of its nominal voltage: 5 V for a two-cell pack."""


class Breakage:
    """It keeps its own time, so that the part stays broken in each later world that it is put in.

    A flat battery is changed after `recharged_after` seconds. Nothing else is ever mended.
    """

    def __init__(self, part: str, recharged_after: float = math.inf) -> None:
        self._part = part
        self._recharged_at = BREAKS_AT + recharged_after
        self._time = 0.0

    def advance(self, body: Body, seconds: float) -> None:
        self._time += seconds
        if self._time < BREAKS_AT - 1e-9:
            return
        if self._part == "wheel":
            body.left.jammed = True
        elif self._part == "encoder":
            body.left.encoder_dead = True
        elif self._part == "bridge":
            body.left.always_full_power = body.right.always_full_power = True
        elif self._part == "ranges":
            body.ranges_unplugged = True
        elif self._part == "camera":
            body.camera_frozen = True
        else:
            body.charge = FLAT_CHARGE if self._time < self._recharged_at else 1.0
