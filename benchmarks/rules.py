"""How much of a guidance policy's success at most 20 rules keep, on episodes that neither has met.

Seeds below 10 and from 1000 up were used for tuning; these start at 10.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from tlrl_embedded import Callback, train
from tlrl_embedded.experiments.explain import distil

MOST_RULES, FIRST_SEED = 20, 10

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--method", default="model", choices=["model", "efficient", "two-layer"])
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument(
    "--short", action="store_true", help="1 seed, judged on 50 episodes, to check that it runs"
)
arguments = parser.parse_args()
seeds, episodes = (1, 50) if arguments.short else (arguments.seeds, 500)

print("seed  rules  agreement  success  policy's  CPU s")
rows = []
with tempfile.TemporaryDirectory() as scratch:
    path = Path(scratch, "policy.npz")
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        train("guidance", method=arguments.method, seed=seed).policy.save(path)
        started = time.process_time()
        distilled, report = distil(path, MOST_RULES, {"seed": seed, "episodes": episodes}, Callback())
        seconds = time.process_time() - started
        rows.append(
            (len(distilled.rules), report.agreement, report.success_rate, report.policy_success_rate, seconds)
        )
        print("{:4} {:6} {:10.3f} {:8.3f} {:9.3f} {:6.1f}".format(seed, *rows[-1]), flush=True)
print("mean {:6.1f} {:10.3f} {:8.3f} {:9.3f} {:6.1f}".format(*np.mean(rows, axis=0)))
print(f"Greatest loss: {100 * max(row[3] - row[2] for row in rows):.1f} points")
