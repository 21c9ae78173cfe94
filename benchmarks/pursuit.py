"""Each pursuit method's safe captures and steps, and the hmrl loop's speed beside numba's, on one core."""

import argparse
import time
from importlib.util import find_spec

import numpy as np

from tlrl_embedded.learning.streams import TRAINING_STREAM
from tlrl_embedded.tasks.pursuit.config import PursuitConfig
from tlrl_embedded.tasks.pursuit.environment import PursuitEnvironment
from tlrl_embedded.tasks.pursuit.methods import new_team
from tlrl_embedded.tasks.pursuit.settings import PursuitSettings

FIRST_SEED = 1000  # no default was chosen on these
SPANS = ((1, 100), (101, 200), (201, 2000), (2001, 17_000), (17_001, 20_000))


def learn(method: str, settings: PursuitSettings, seed: int, trials: int) -> np.ndarray:
    """Each trial's steps and success."""
    environment = PursuitEnvironment(settings)
    team = new_team(method, environment, seed, {})
    history = environment.play_many(team, TRAINING_STREAM, seed, range(trials))
    return np.column_stack([history["steps"], history["success"]])


def report(label: str, run, seeds: range) -> None:
    results, seconds = [], []
    for seed in seeds:
        began = time.thread_time()
        results.append(run(seed))
        seconds.append(time.thread_time() - began)
    rows = np.array(results)
    means = [rows[:, first - 1 : last].mean(axis=(0, 1)) for first, last in SPANS if last <= rows.shape[1]]
    cells = "".join(f"{f'{safe:.1%} / {steps:.1f}':>16}" for steps, safe in means)
    print(f"{label:28}{np.median(seconds):6.2f} s{cells}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="one seed of 2,000 trials, and no numba")
    short = parser.parse_args().short
    seeds, trials = range(FIRST_SEED, FIRST_SEED + (1 if short else 10)), 2000 if short else 20_000
    usual, large = PursuitSettings(teacher_trials=trials), PursuitSettings(size=15, targets=3)

    print(f"Safe captures / steps by span of trials, and a seed's median CPU time. Seeds: {len(seeds)}")
    print(" " * 36 + "".join(f"{f'{first:,}-{last:,}':>16}" for first, last in SPANS if last <= trials))
    for method in PursuitConfig.methods:
        count = 2000 if method == "random" else trials
        report(method, lambda seed, method=method, count=count: learn(method, usual, seed, count), seeds)
    for method in ("efficient", "scripted"):
        label = f"{method}, 15x15, 3 targets"
        report(label, lambda seed, method=method: learn(method, large, seed, trials), seeds)
    if not short and find_spec("numba"):
        import pursuit_numba

        pursuit_numba.learn(0, 1)  # Compiling is not timed.
        report("hmrl in numba", lambda seed: pursuit_numba.learn(seed, trials), seeds)


if __name__ == "__main__":
    main()
