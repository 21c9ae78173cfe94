"""Prints every bit of four guidance episodes. With --interpreted, each .py runs instead of its .so."""

import json
import sys
from dataclasses import astuple
from importlib.util import spec_from_file_location
from pathlib import Path


class PreferSource:
    @staticmethod
    def find_spec(name, path, target=None):
        for folder in path if name.startswith("tlrl_embedded.") else ():
            source = Path(folder, name.rpartition(".")[2] + ".py")
            if source.exists():
                return spec_from_file_location(name, source)
        return None


def trace():
    import numpy as np

    from tlrl_embedded.learning.predictor import Predictor
    from tlrl_embedded.model.profile import Profile
    from tlrl_embedded.runs.backends import SimBackend
    from tlrl_embedded.runs.environments.robot import RobotEnvironment
    from tlrl_embedded.sim.guidance import GuidanceScene
    from tlrl_embedded.tasks.guidance import Guidance

    profile = Profile()
    predictor = Predictor([[1, 0, -1, -1, 0], [0, 1, 0, 0, 0], [-1, 0, 0, 0, 0]])
    environment = RobotEnvironment(Guidance, SimBackend(profile, GuidanceScene), profile, predictor)
    steps = []
    for seed, scripted in enumerate([True, True, False, False]):
        actions = np.random.default_rng([seed, 1])
        with environment.episode(np.random.default_rng(seed)) as episode:
            world = episode.rig.scene.world
            observation, outcome = episode.start(), [0, False, False]
            while not any(outcome[1:]):
                action = environment.script(observation) if scripted else int(actions.integers(8))
                observation, *outcome = episode.step(action)
                poses = *astuple(world.robot.pose), *astuple(world.partner.pose)
                values = *observation, *outcome, *poses, *episode.task.reading.ir, world.time
                steps.append([float(value).hex() for value in values])
    files = {
        name: module.__file__ for name, module in sys.modules.items() if name.startswith("tlrl_embedded")
    }
    return {"steps": steps, "files": files}


if __name__ == "__main__":
    if "--interpreted" in sys.argv:
        sys.meta_path.insert(0, PreferSource)
    json.dump(trace(), sys.stdout)
