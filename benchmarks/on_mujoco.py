"""How policies trained on sim fare on mujoco: in even light, under a side lamp, and with motion blur."""

import argparse
import time

import numpy as np

from tlrl_embedded import evaluate, train

TASKS = "approach", "guidance", "following"
CONDITIONS = {
    "even": {},
    "side": {"mujoco.light": "side", "mujoco.inks": "printed"},
    "33ms": {"camera.exposure": 0.033},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tasks", nargs="+", default=TASKS, choices=TASKS)
parser.add_argument("--conditions", nargs="+", default=CONDITIONS, choices=CONDITIONS)
parser.add_argument("--episodes", type=int, default=10)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--short", action="store_true", help="one episode of approach in each condition")
arguments = parser.parse_args()
tasks, episodes = (TASKS[:1], 1) if arguments.short else (arguments.tasks, arguments.episodes)

for task in tasks:
    policy = train(task, seed=arguments.seed).policy
    for on, condition in ("sim", "even"), *(("mujoco", name) for name in arguments.conditions):
        started = time.process_time()
        settings = CONDITIONS[condition]
        history = evaluate(policy, on=on, episodes=episodes, seed=arguments.seed, settings=settings).history
        seconds, missed = history["seconds"].sum(), np.flatnonzero(history["success"] == 0).tolist()
        print(
            f"{task:10} {on:7} {condition:5} {episodes - len(missed):3} of {episodes}  "
            f"{seconds / episodes:5.1f} s an episode  "
            f"{seconds / (time.process_time() - started):6.1f}x real time  missed {missed}",
            flush=True,
        )
        if arguments.short and missed:
            raise SystemExit("the policy did not carry over")
