"""The guidance task's state vector, the layers over it, and its mirror symmetry."""

import math

from tlrl_embedded.control.primitives import MIRRORED_PRIMITIVES
from tlrl_embedded.learning.predictor import View
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.model.geometry import clamp, image_x
from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.values import Sighting

UNSEEN = -1.0

STATIC_AXES = (
    Axis("neck", -1, 1, bins=5, unit="of range"),
    Axis("agent_x", 0, 1, bins=1, unseen=UNSEEN, unit="of image"),
    Axis("agent_cos", 0, 1, bins=2, unseen=UNSEEN),
    Axis("agent_sin", 0, 1, bins=2, unseen=UNSEEN),
    Axis("cage_x", 0, 1, bins=3, unseen=UNSEEN, unit="of image"),
    Axis("cage_left", 0, 1, bins=1, unseen=UNSEEN, unit="of image"),
    Axis("cage_right", 0, 1, bins=1, unseen=UNSEEN, unit="of image"),
)
MOTION_AXES = (
    Axis("moved_x", -0.09, 0.09, bins=3, unseen=UNSEEN, unit="of image"),
    Axis("moved_cos", -0.3, 0.3, bins=3, unseen=UNSEEN),
    Axis("moved_sin", -0.3, 0.3, bins=3, unseen=UNSEEN),
)
DISTANCE_AXIS = Axis("distance", 0.1, 0.7, bins=3, unseen=UNSEEN, unit="m")
SIDE_AXIS = Axis("cage_side", 0.25, 0.75, bins=12, unseen=UNSEEN, unit="turns")
AXES = (*STATIC_AXES, DISTANCE_AXIS, *MOTION_AXES, SIDE_AXIS)
SEEN_AXES = tuple(axis.name for axis in (*STATIC_AXES[1:], DISTANCE_AXIS))
LAYERS = (
    Layer([axis.name for axis in STATIC_AXES]),
    Layer([axis.name for axis in (*STATIC_AXES, *MOTION_AXES)]),
)
EFFICIENT_LAYERS = (
    Layer(["neck", "cage_side"], bins=[2, 4]),
    Layer(["neck", "distance"], bins=[4, 3]),
    Layer(["neck", "cage_side", "distance"], bins=[2, 12, 2]),
)
SYMMETRY = Symmetry(
    MIRRORED_PRIMITIVES,
    flip=[axis.name for axis in AXES if axis.name not in ("agent_cos", "distance", "moved_cos")],
    swap=[("cage_left", "cage_right")],
)


def seen_state(sighting: Sighting) -> tuple[float, ...]:
    """The values of SEEN_AXES, which one frame gives."""
    follower, cage = sighting.objects.get(PARTNER), sighting.objects.get(CAGE)
    x = cos = sin = distance = cage_x = left = right = UNSEEN
    if follower is not None:
        x, distance = follower.x, follower.distance
        if follower.rotation is not None:
            cos, sin = (1 + math.cos(follower.rotation)) / 2, (1 + math.sin(follower.rotation)) / 2
    if cage is not None:
        cage_x = cage.x
        left = UNSEEN if cage.left is None else cage.left
        right = UNSEEN if cage.right is None else cage.right
    return x, cos, sin, cage_x, left, right, distance


def motion_state(seen: View, predicted: View, focal: float) -> tuple[float, float, float]:
    """The partner's own motion: what is seen, less what would be seen had it kept still."""
    moved = image_x(seen.bearing, focal) - image_x(clamp(predicted.bearing, 1.0), focal)
    if seen.rotation is None or predicted.rotation is None:
        return moved, UNSEEN, UNSEEN
    return (
        moved,
        (math.cos(seen.rotation) - math.cos(predicted.rotation)) / 2,
        (math.sin(seen.rotation) - math.sin(predicted.rotation)) / 2,
    )
