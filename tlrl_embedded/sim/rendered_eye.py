"""An eye that sees only pixels: rendered frames through the real vision pipeline."""

from tlrl_embedded.model.values import Sighting
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.detector import Detector


class RenderedEye:
    def __init__(self, world: World, renderer: Renderer, detector: Detector, origin: float = 0.0) -> None:
        """`origin` is the loop's time when the world's was 0."""
        self.world = world
        self._renderer = renderer
        self._detector = detector
        self._origin = origin
        self._latency = world.profile.camera.latency

    def look(self) -> Sighting:
        exposed = self.world.time - self._latency
        robot, partner = self.world.robot.trail.at(exposed), self.world.partner.trail.at(exposed)
        camera = robot.x, robot.y, robot.heading + robot.neck
        self.frame = self._renderer.draw(camera, (partner.x, partner.y, partner.heading))
        return self._detector.detect(self.frame, self._origin + exposed)
