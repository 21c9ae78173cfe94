"""Tells, before training, whether a task's markers are large enough for the room in which it is set."""

import math
from collections.abc import Iterator

import numpy as np

from tlrl_embedded.model.layout import ARUCO_PIXELS, PUSHABLE_PIXELS
from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.world import World
from tlrl_embedded.tasks.task import Task

STARTS = 20
SURE_SHARE = 0.85
"""Of the distance at which a marker is lost: beyond it frames are missed, or a few steps take it away."""


def small_markers(task: type[Task], profile: Profile) -> Iterator[str]:
    """A warning for each marker that starts at the edge of sight, or past it, in over a tenth of episodes."""
    if not profile.camera.present or profile.camera.own_eye or "camera" not in task.needs:
        return
    random = np.random.default_rng(0)
    worlds = [(task.scene or Scene)(profile, random).world for _ in range(STARTS)]
    for name in task.target, *task.landmarks:
        if not (found := [marker for world in worlds if (marker := _marker(name, world))]):
            continue
        what, keys, sight, _ = found[0]
        apart = float(np.quantile([distance for *_, distance in found], 0.9, method="higher"))
        if apart > SURE_SHARE * sight:
            yield (
                f"{what} is too small for this task: the camera loses it at {sight:.1f} m, and episodes "
                f"start up to {apart:.1f} m from it. Make it {apart / sight / 0.7:.1f} times as large "
                f"({keys}), or use a narrower lens (camera.view_deg)."
            )


def _marker(name: str, world: World) -> tuple[str, str, float, float] | None:
    """What it is, the keys of its size, how far off it is seen, and how far the robot is from it."""
    profile, layout, robot = world.profile, world.room.layout, world.robot.pose
    camera, here = profile.camera, (robot.x, robot.y)
    focal = camera.focal * camera.width
    if name == PARTNER and world.partners:
        apart = math.dist(here, (world.partner.pose.x, world.partner.pose.y))
        return "The collar", "collar.diameter and collar.height", camera.sight(profile.collar), apart
    if name == CAGE and layout.cage:
        apart = math.dist(here, layout.cage.at)
        return (
            "Each of the cage's posts",
            "posts.diameter and posts.height",
            camera.sight(profile.posts),
            apart,
        )
    if name in world.pushables:
        thing = world.pushables[name]
        apart = math.dist(here, (thing.pose.x, thing.pose.y))
        return f"The pushable {name!r}", "its radius", focal * 2 * thing.radius / PUSHABLE_PIXELS, apart
    for marker in layout.marker:
        if marker.name == name:
            return (
                f"The marker {name!r}",
                "its size",
                focal * marker.size / ARUCO_PIXELS,
                math.dist(here, marker.at),
            )
    return None
