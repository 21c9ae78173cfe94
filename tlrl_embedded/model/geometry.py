"""Plane geometry for a robot on a floor."""

import math

DEGREE = 3.141592653589793 / 180


def wrap(angle: float) -> float:
    """The same direction, between -pi and pi."""
    turn = 6.283185307179586
    return angle - turn * math.floor(angle / turn + 0.5)


def clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


def length(x: float, y: float) -> float:
    # math.hypot rounds differently in Python and in C.
    return math.sqrt(x * x + y * y)


def bearing_of(x: float, focal: float) -> float:
    """The angle from the optical axis to image position `x`; `focal` is in image widths."""
    return math.atan((0.5 - x) / focal)


def image_x(bearing: float, focal: float) -> float:
    return 0.5 - focal * math.tan(bearing)
