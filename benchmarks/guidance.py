"""Guidance: each method's success on `sim`, and how a policy carries to `virtual`.

Seeds from 1000 up were used for tuning; these start at 0.
"""

import argparse

import numpy as np

from tlrl_embedded import evaluate, train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--short", action="store_true", help="2 seeds of 400 episodes, to check that it runs")
seeds, episodes, trials = (2, 400, 5) if parser.parse_args().short else (10, 2000, 100)

print(f"Success on sim, {seeds} seeds: whole run, last quarter")
for method in ("random", "scripted", "sarsa1", "sarsa2", "two-layer"):
    run = train(
        "guidance", method=method, seeds=seeds, episodes=100 if method in ("random", "scripted") else episodes
    )
    success = run.episodes["success"].reshape(seeds, -1)
    print(f"{method:10} {success.mean():.3f}  {np.split(success, 4, axis=1)[-1].mean():.3f}", flush=True)

print(f"The first two-layer seed, greedy, {trials} episodes")
for on in ("sim", "virtual"):
    print(f"{on:10} {evaluate(run.policy, on=on, episodes=trials).success_rate:.3f}")
