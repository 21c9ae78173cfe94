"""Times the native loop on capture: beside numba, on two cores, and as `tlrl reproduce capture`."""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import capture_numba
import numpy as np
from side_by_side import best_nanoseconds

from tlrl_embedded.tasks.capture.environment import CaptureConfig, CaptureEnvironment

TRIALS, STEPS_IN_A_TRIAL = 20_000, 4
CONFIG = CaptureConfig(task="capture")
ENVIRONMENT = CaptureEnvironment(CONFIG.capture)


def learn(method, seed, trials):
    """Each trial's success."""
    learner = CONFIG.method_named(method).build(ENVIRONMENT, seed, {})
    return ENVIRONMENT.play_many(learner, 0, seed, range(trials))["success"]


LOOPS = {method: partial(learn, method) for method in ("two-layer", "sarsa1", "sarsa2")}
LOOPS["two-layer in numba"] = capture_numba.learn


def one_core(trials, seeds):
    successes = {name: [] for name in LOOPS}

    def run(name, numbers):
        successes[name].append(LOOPS[name](next(numbers), trials))
        return trials * STEPS_IN_A_TRIAL

    times = best_nanoseconds({name: partial(run, name, count()) for name in LOOPS}, seeds)
    print(f"\nLearning {trials:,} trials from nothing, by CPU time, best of {seeds} seeds")
    for name, nanoseconds in times.items():
        late = np.array(successes[name])[:, trials // 2 :].mean()
        print(f"  {name:20}{1e3 / nanoseconds:5.1f} M steps/s, success {late:.3f} in the second half")
    print(f"  two-layer runs at {times['two-layer in numba'] / times['two-layer']:.2f}x numba's speed")


def clock_seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def two_cores(trials, rounds):
    def eight_seeds(threads):
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(partial(learn, "two-layer", trials=trials), range(8)))

    times = [[clock_seconds(partial(eight_seeds, threads)) for threads in (1, 2)] for _ in range(rounds)]
    one, two = np.min(times, axis=0)
    print(f"  8 seeds by the clock: {one:.3f} s on one thread, {two:.3f} s on two, {one / two:.2f}x")


def reproduce():
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tlrl_embedded", "reproduce", "capture", "--out", folder]
        subprocess.run(command, check=True, capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="few rounds, and no command")
    short = parser.parse_args().short
    for trials, seeds in (TRIALS, 10 if short else 40), (10 * TRIALS, 2 if short else 10):
        one_core(trials, seeds)
        two_cores(trials, seeds // 2)
    if not short:
        seconds = min(clock_seconds(reproduce) for _ in range(3))
        print(f"\ntlrl reproduce capture: {seconds:.1f} s by the clock, best of 3")


if __name__ == "__main__":
    main()
