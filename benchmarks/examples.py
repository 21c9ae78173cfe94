"""Each example after ten minutes of robot time: its success on sim and on virtual, beside random actions."""

import argparse
from pathlib import Path

import numpy as np

from tlrl_embedded import Callback, StopRun, evaluate, train

FOLDER = Path(__file__).parents[1] / "examples"
EXAMPLES = {
    "wander": ("wander.py:Wander", "flat", "efficient"),
    "dock": ("dock.py:Dock", "dock", "efficient"),
    "push": ("push_ball.py:PushBall", "pitch", "model"),
}
SECONDS = 600

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--examples", nargs="+", default=EXAMPLES, choices=EXAMPLES)
parser.add_argument("--seeds", type=int, nargs=2, default=(100, 110), metavar=("FIRST", "END"))
parser.add_argument("--virtual", type=int, default=4, help="episodes for each seed; sim has 50")
parser.add_argument("--short", action="store_true")
arguments = parser.parse_args()
seeds, on_virtual = (range(100, 101), 1) if arguments.short else (range(*arguments.seeds), arguments.virtual)


class Deadline(Callback):
    """Ends a run while one more episode could take it past the limit."""

    spent = 0.0

    def on_start(self, environment):
        self.longest = environment.time_limit

    def on_episode(self, result):
        self.spent += result.seconds
        if self.spent + self.longest > SECONDS:
            raise StopRun


def success(policies, on, episodes):
    return [evaluate(policy, on=on, episodes=episodes, seed=seed).success_rate for seed, policy in policies]


for name in arguments.examples:
    task, world, method = EXAMPLES[name]
    where = {"task": f"{FOLDER}/{task}", "world": FOLDER / f"worlds/{world}.toml"}
    learned = [
        (seed, train(**where, method=method, seed=seed, episodes=1000, callbacks=[Deadline()]).policy)
        for seed in seeds
    ]
    random = [(seed, train(**where, method="random", seed=seed, episodes=1).policy) for seed in seeds]
    sim = success(learned, "sim", 50)
    print(
        f"{name:7} sim {np.mean(sim):4.0%} (worst seed {min(sim):.0%})  "
        f"virtual {np.mean(success(learned, 'virtual', on_virtual)):4.0%}  "
        f"random {np.mean(success(random, 'sim', 50)):4.0%}",
        flush=True,
    )
