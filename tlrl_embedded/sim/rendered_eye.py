"""An eye that sees only pixels: rendered frames through the real vision pipeline."""

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.values import Sighting
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.detector import Detector


def frame_at(world: World, renderer: Renderer, time: float, viewer: Body | None = None) -> NDArray[np.uint8]:
    """What the robot's camera, or another viewer's, saw at one instant."""
    viewer = viewer or world.robot
    lens = viewer.trail.at(time)
    others = [(pose.x, pose.y, pose.heading) for pose in (body.trail.at(time) for body in world.bodies[1:])]
    wearer = others.pop(0) if world.partners else None
    renderer.enter(world.room)
    return renderer.draw((lens.x, lens.y, lens.heading + lens.neck), wearer, others)


def arriving_frame(world: World, renderer: Renderer) -> NDArray[np.uint8]:
    """The frame that reaches the robot now, which shows the world as it was a latency ago."""
    return frame_at(world, renderer, world.time - world.profile.camera.latency)


class RenderedEye:
    def __init__(
        self,
        world: World,
        renderer: Renderer,
        detector: Detector,
        origin: float = 0.0,
        latency: float | None = None,
    ) -> None:
        """`origin` is the loop's time when the world's was 0. `latency` is believed, and may be wrong."""
        self.world = world
        self._renderer = renderer
        self._detector = detector
        self._origin = origin
        self._latency = world.profile.camera.latency if latency is None else latency
        self._drawn: NDArray[np.uint8] | None = None
        self._has_looked = False

    def draw_ahead(self) -> None:
        """Draw the next `look`'s frame now, so that it takes only as long as with a camera."""
        self._drawn = arriving_frame(self.world, self._renderer)

    def look(self) -> Sighting:
        if not (self._has_looked and self.world.robot.camera_frozen):
            self.frame = arriving_frame(self.world, self._renderer) if self._drawn is None else self._drawn
        self._drawn, self._has_looked = None, True
        return self._detector.detect(self.frame, self._origin + (self.world.time - self._latency))
