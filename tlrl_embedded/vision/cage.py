"""The cage, from whichever of its three posts are in view."""

import math

from tlrl_embedded.model.geometry import bearing_of, length, wrap
from tlrl_embedded.model.values import Detection


def cage_from_posts(
    left: Detection | None, middle: Detection | None, right: Detection | None, focal: float
) -> Detection | None:
    """Left and right are as seen from inside the arena; `focal` is in image widths.

    The centroid is the middle post. When only a corner shows, it is the image edge beyond which the
    middle lies. The rotation needs two posts, and is 0 when the camera is straight out from the cage.
    """
    first = left if left is not None else middle if middle is not None else right
    last = right if right is not None else middle if middle is not None else left
    if first is None or last is None:
        return None
    left_x = None if left is None else left.x
    right_x = None if right is None else right.x
    if first is last:
        x = first.x if first is middle else 1.0 if first is left else 0.0
        return Detection(x, first.distance, None, left_x, right_x)

    first_bearing, last_bearing = bearing_of(first.x, focal), bearing_of(last.x, focal)
    first_ahead, first_aside = (
        first.distance * math.cos(first_bearing),
        first.distance * math.sin(first_bearing),
    )
    last_ahead, last_aside = last.distance * math.cos(last_bearing), last.distance * math.sin(last_bearing)
    if middle is not None:
        x, distance = middle.x, middle.distance
    else:
        ahead, aside = (first_ahead + last_ahead) / 2, (first_aside + last_aside) / 2
        x, distance = 0.5 - focal * aside / ahead, length(ahead, aside)
    into_wall = math.atan2(last_ahead - first_ahead, first_aside - last_aside)
    return Detection(x, distance, wrap(into_wall - bearing_of(x, focal)), left_x, right_x)
