"""Guidance through the `tlrl` command: each method's success on `sim`, and how a policy carries to `virtual`.

Seeds from 1000 up were used for tuning; these start at 0.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def tlrl(*arguments: object) -> str:
    command = [sys.executable, "-m", "tlrl_embedded", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def train(folder: Path, method: str, seeds: int, episodes: int) -> np.ndarray:
    """Success, with the shape (seeds, episodes)."""
    tlrl("train", "guidance", "--method", method, "--seeds", seeds, "--episodes", episodes, "--out", folder)
    return np.genfromtxt(folder / "episodes.csv", delimiter=",", names=True)["success"].reshape(seeds, -1)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--short", action="store_true", help="2 seeds of 400 episodes, to check that it runs")
seeds, episodes, trials = (2, 400, 5) if parser.parse_args().short else (10, 2000, 100)

with tempfile.TemporaryDirectory() as scratch:
    print(f"Success on sim, {seeds} seeds: whole run, last quarter")
    for method in ("random", "scripted", "sarsa1", "sarsa2", "two-layer"):
        success = train(
            Path(scratch, method), method, seeds, 100 if method in ("random", "scripted") else episodes
        )
        print(f"{method:10} {success.mean():.3f}  {np.split(success, 4, axis=1)[-1].mean():.3f}", flush=True)

    print(f"The first two-layer seed, greedy, {trials} episodes")
    for on in ("sim", "virtual"):
        policy = Path(scratch, "two-layer", "policy.npz")
        summary = json.loads(tlrl("run", policy, "--on", on, "--episodes", trials, "--json"))
        print(f"{on:10} {summary['success_rate']:.3f}")
