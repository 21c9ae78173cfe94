"""Following, trained in random rooms and judged in others, beside its controller alone.

With TLRL_PUBLIC_DATA set, it is also judged on the ROS maps in its folder `maps`.
"""

import argparse
import os
from pathlib import Path

import numpy as np

from tlrl_embedded import Callback, evaluate, train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, nargs=2, default=(200, 205), metavar=("FIRST", "END"))
parser.add_argument("--episodes", type=int, default=20, help="for each seed, in each world")
parser.add_argument("--pace", type=float, default=0.6, help="the partner's, in cruise speeds")
parser.add_argument("--on", default="sim")
parser.add_argument("--robot")
parser.add_argument("--short", action="store_true")
arguments = parser.parse_args()
seeds, episodes = (range(100, 101), 3) if arguments.short else (range(*arguments.seeds), arguments.episodes)

worlds = {"fresh rooms": None, "flat": Path(__file__).parents[1] / "examples/worlds/flat.toml"}
if public := os.environ.get("TLRL_PUBLIC_DATA"):
    worlds |= {path.name: path for path in sorted(Path(public, "maps").glob("*.yaml"))}


class Truth(Callback):
    def __init__(self):
        self.rows = []

    def on_start(self, environment):
        self.platform = environment.platform

    def on_episode(self, result):
        scene = self.platform.scene
        error = np.abs(np.array(scene.gaps) - scene.profile.following.distance).mean()
        self.rows.append((result.success, scene.touched, error))


settings = {"partner.pace": arguments.pace}
policies = {
    method: [
        train("following", method=method, seed=seed, robot=arguments.robot, settings=settings).policy
        for seed in seeds
    ]
    for method in ("residual", "controller")
}
print(f"{'World':12} {'Method':11} Success  Contacts  Gap's error")
for name, world in worlds.items():
    for method, trained in policies.items():
        truth = Truth()
        for seed, policy in zip(seeds, trained, strict=True):
            evaluate(policy, on=arguments.on, world=world, episodes=episodes, seed=seed, callbacks=[truth])
        successes, contacts, errors = np.array(truth.rows).T
        print(
            f"{name:12} {method:11} {successes.mean():7.1%}  {contacts.sum():8.0f}",
            f"{1000 * errors.mean():9.0f} mm",
            flush=True,
        )
        if arguments.short and contacts.any():
            raise SystemExit("the robot touched something")
