"""Prints every bit of some guidance episodes. With --interpreted, each .py runs instead of its .so."""

import json
import sys
from dataclasses import astuple
from hashlib import sha256
from importlib.util import spec_from_file_location
from pathlib import Path

import numpy as np


class PreferSource:
    @staticmethod
    def find_spec(name, path, target=None):
        for folder in path if name.startswith("tlrl_embedded.") else ():
            source = Path(folder, name.rpartition(".")[2] + ".py")
            if source.exists():
                return spec_from_file_location(name, source)
        return None


def simulated_steps():
    from tlrl_embedded.learning.predictor import Predictor
    from tlrl_embedded.model.profile import Profile
    from tlrl_embedded.platforms.sim import SimPlatform
    from tlrl_embedded.tasks.environment import RobotEnvironment
    from tlrl_embedded.tasks.guidance.scene import GuidanceScene
    from tlrl_embedded.tasks.guidance.task import Guidance

    predictor = Predictor([[1, 0, -1, -1, 0], [0, 1, 0, 0, 0], [-1, 0, 0, 0, 0]])
    environment = RobotEnvironment(Guidance, SimPlatform(Profile(), GuidanceScene), predictor)
    for seed, scripted in enumerate([True, True, False, False]):
        actions = np.random.default_rng([seed, 1])
        with environment.episode(np.random.default_rng(seed)) as episode:
            world = episode.platform.scene.world
            observation, outcome = episode.start(), [0, False, False]
            while not any(outcome[1:]):
                action = environment.script(observation) if scripted else int(actions.integers(8))
                observation, *outcome = episode.step(action)
                poses = *astuple(world.robot.pose), *astuple(world.partner.pose)
                values = *observation, *outcome, *poses, *episode.task.reading.ir, world.time
                yield [float(value).hex() for value in values]


def emulated_ticks():
    """The robot drives at the follower and the cage, through the firmware, the renderer and the vision."""
    from tlrl_embedded.model.profile import Profile
    from tlrl_embedded.model.trail import Pose
    from tlrl_embedded.model.values import Command
    from tlrl_embedded.platforms.emulated import VirtualPlatform
    from tlrl_embedded.sim.scene import Scene

    class Facing(Scene):
        def place(self):
            return Pose(0.05, -0.2, 1.6, 0), Pose(0, 0.1, 1, 0)

    with VirtualPlatform(Profile(), Facing) as platform:
        platform.reset(np.random.default_rng(0))
        for _ in range(3):
            platform.robot.send(Command(0.1, 0.12, 0))
            platform.clock.wait_until(platform.clock.now() + 0.1)
            seen = {name: repr(astuple(found)) for name, found in platform.eye.look().objects.items()}
            frame = sha256(platform.eye.frame.tobytes()).hexdigest()
            yield {"reading": repr(astuple(platform.robot.read())), "frame": frame, "seen": seen}


def furnished_steps():
    """Partners walk through the flat, and the robot drives into things."""
    from tlrl_embedded.model.profile import Profile
    from tlrl_embedded.sim.eye import GeometricEye
    from tlrl_embedded.sim.scene import Scene
    from tlrl_embedded.tasks.world_file import read_world

    flat = read_world(Path(__file__).parents[2] / "examples/worlds/flat.toml")
    start = {"at": (0.0, -0.4), "heading_deg": 180}
    profile = Profile().updated({"world": flat.model_dump() | {"robot": start}}, "the trace")
    scene = Scene(profile, np.random.default_rng(0))
    world, eye = scene.world, GeometricEye(scene.world, scene.world.robot)
    world.robot.left.aim_for(0.3)
    world.robot.right.aim_for(0.31)
    for second in range(1, 9):
        scene.wait_until(second)
        values = [value for body in world.bodies for value in astuple(body.pose)]
        values += [seen.distance for seen in eye.look().objects.values()]
        yield [float(value).hex() for value in (*values, world.cast(world.robot, 0.6, 0.8, 9))]


def trace():
    steps, ticks = [*simulated_steps(), *furnished_steps()], list(emulated_ticks())
    files = {
        name: module.__file__ for name, module in sys.modules.items() if name.startswith("tlrl_embedded")
    }
    return {"steps": steps, "ticks": ticks, "files": files}


if __name__ == "__main__":
    if "--interpreted" in sys.argv:
        sys.meta_path.insert(0, PreferSource)
    json.dump(trace(), sys.stdout)
