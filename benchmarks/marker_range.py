"""Where real vision and the geometric eye lose a marker, and whether approach fares alike with the two."""

import math
import sys

import numpy as np

from tlrl_embedded import evaluate, train
from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.rendered_eye import RenderedEye
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.vision.camera_eye import new_detector

SHORT = "--short" in sys.argv
FRAMES, EPISODES, SEEDS = (6, 2, [100]) if SHORT else (40, 40, [100, 101, 102])
ROOM = 30.0
CHANGES = (
    {},
    {"camera.width": 640, "camera.height": 480},
    {"camera.width": 160, "camera.height": 120},
    {"camera.view_deg": 40},
    {"collar.height": 0.08, "posts.height": 0.16, "posts.diameter": 0.08},
    {"collar.diameter": 0.035, "posts.diameter": 0.02},
    {"collar.height": 0.02, "posts.height": 0.04},
)


def facing(name: str, depth: float) -> type[Scene]:
    class Facing(Scene):
        def place(self) -> tuple[Pose, Pose]:
            aside, wall = depth * self.random.uniform(-0.15, 0.15), ROOM / 2
            partner = Pose(0.0, 0.0, self.random.uniform(0, math.tau), 0.0)
            return Pose(aside, wall - depth if name == CAGE else -depth, math.pi / 2, 0.0), partner

    return Facing


def lost_at(profile: Profile, name: str, renderer: Renderer | None) -> float:
    """The depth at which the marker is in half of the first frames, by bisection."""
    random, near, far = np.random.default_rng(0), 0.5, 12.0
    for _ in range(9):
        depth, seen = math.sqrt(near * far), 0
        for _ in range(FRAMES):
            world = facing(name, depth)(profile, random).world
            eye = (
                RenderedEye(world, renderer, new_detector(profile))
                if renderer
                else GeometricEye(world, world.robot)
            )
            seen += name in eye.look().objects
        near, far = (depth, far) if 2 * seen >= FRAMES else (near, depth)
    return math.sqrt(near * far)


def compare_ranges() -> None:
    for changes in CHANGES[: 1 if SHORT else None]:
        profile = Profile().updated({"arena.size": ROOM, **changes}, "the benchmark")
        print(changes or "the default robot")
        for name, marker in (PARTNER, profile.collar), (CAGE, profile.posts):
            real, geometric = lost_at(profile, name, Renderer(profile)), lost_at(profile, name, None)
            pixels = profile.camera.focal * profile.camera.width / real
            print(
                f"  {name:6} lost at {real:.2f} m by vision ({marker.diameter * pixels:.1f} by "
                f"{marker.height * pixels:.1f} px), and at {geometric:.2f} m by geometry"
            )


def compare_approach() -> None:
    for distance in (1.0,) if SHORT else (0.25, 0.5, 1.0, 1.25):
        rates = []
        for seed in SEEDS:
            policy = train("approach", seed=seed, settings={"approach.distance": distance}).policy
            rates.append(
                [
                    evaluate(policy, on=on, episodes=EPISODES, seed=seed).success_rate
                    for on in ("sim", "virtual")
                ]
            )
        sim, virtual = np.mean(rates, axis=0)
        print(
            f"approach.distance {distance:4}: {sim:4.0%} on sim, {virtual:4.0%} on virtual; by seed {rates}"
        )


if __name__ == "__main__":
    compare_ranges()
    compare_approach()
