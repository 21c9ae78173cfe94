"""An eye that sees only pixels: rendered frames through the real vision pipeline."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.geometry import wrap
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.detector import Detector

PIXELS_APART, MAX_INSTANTS = 1.5, 16
"""An exposure is the mean of instants drawn through it, between which the picture moves this little."""


def frame_at(
    world: World, renderer: Renderer, time: float, viewer: Body | None = None, noisy: bool = True
) -> NDArray[np.uint8]:
    """What the robot's camera, or another viewer's, saw at one instant."""
    viewer = viewer or world.robot
    lens = viewer.trail.at(time)
    others = [(pose.x, pose.y, pose.heading) for pose in (body.trail.at(time) for body in world.bodies[1:])]
    wearer = others.pop(0) if world.partners else None
    renderer.enter(world.room)
    return renderer.draw((lens.x, lens.y, lens.heading + lens.neck), wearer, others, noisy)


def arriving_frame(world: World, renderer: Renderer) -> NDArray[np.uint8]:
    """The frame that reaches the robot now. The middle of its exposure was a latency ago."""
    camera = world.profile.camera
    middle, exposure = world.time - camera.latency, camera.exposure
    count = 1
    if exposure:
        start, end = (_bearings(world, middle + side * exposure / 2) for side in (-1, 1))
        turn = max(abs(wrap(a - b)) for a, b in zip(start, end, strict=True))
        count = min(1 + int(turn * camera.focal * camera.width / PIXELS_APART), MAX_INSTANTS)
    if not exposure or count == 1:
        return frame_at(world, renderer, middle)
    # What adds up is light, which is about the square of a pixel's level.
    light = np.zeros((camera.height, camera.width, 3), np.float32)
    for time in middle + exposure * ((np.arange(count) + 0.5) / count - 0.5):
        cv2.accumulateSquare(frame_at(world, renderer, time, noisy=False), light)
    return renderer.add_noise(np.rint(np.sqrt(light / count)).astype(np.uint8))


def _bearings(world: World, time: float) -> list[float]:
    """From the camera's axis: that of a far landmark, and then of each other body."""
    lens, *others = (body.trail.at(time) for body in world.bodies)
    directions = 0.0, *(math.atan2(pose.y - lens.y, pose.x - lens.x) for pose in others)
    return [direction - lens.heading - lens.neck for direction in directions]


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
