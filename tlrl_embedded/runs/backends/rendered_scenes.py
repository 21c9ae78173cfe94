"""Rendered frames and the real vision, for the backends that have no camera."""

import numpy as np

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Eye
from tlrl_embedded.sim.scene import Scene


class RenderedScenes:
    """Sets up scenes of the `truth`, and eyes that see them only as pixels and believe the `profile`."""

    def __init__(
        self,
        profile: Profile,
        scene: type[Scene],
        truth: Profile,
        tint: tuple[float, float, float] = (1, 1, 1),
    ) -> None:
        from tlrl_embedded.sim.renderer import Renderer

        self._profile, self._truth = profile, truth
        self._scene = scene
        self._renderer = Renderer(truth, tint=tint)

    def scene(self, random: np.random.Generator) -> Scene:
        scene = self._scene(self._truth, random)
        self._renderer.reseed(int(random.integers(2**32)))
        return scene

    def eye(self, scene: Scene, origin: float) -> Eye:
        """Each has a new detector, which remembers nothing of the episode before."""
        from tlrl_embedded.sim.rendered_eye import RenderedEye
        from tlrl_embedded.vision.detector import Detector

        detector, latency = Detector(self._profile), self._profile.camera.latency
        return RenderedEye(scene.world, self._renderer, detector, origin, latency)
