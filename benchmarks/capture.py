"""Times the native loop on the capture task, on one core, and then the whole of `tlrl reproduce capture`."""

import subprocess
import sys
import tempfile
import time

from tlrl_embedded.learning.methods import new_learner
from tlrl_embedded.runs.environments.capture import CaptureEnvironment, CaptureSettings

TRIALS, SEEDS, COMMAND_ROUNDS = 20_000, 40, 3


def steps_per_second(method: str, seed: int) -> float:
    environment = CaptureEnvironment(CaptureSettings())
    learner = new_learner(method, environment, seed, {})
    began = time.thread_time()
    rows = environment.play_many(learner, 0, seed, range(TRIALS))
    seconds = time.thread_time() - began
    return rows[:, 0].sum() / seconds


def command_seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tlrl_embedded", "reproduce", "capture", "--out", folder]
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began


print(f"Learning {TRIALS:,} trials from nothing, by CPU time, best of {SEEDS} seeds")
for method in ("two-layer", "sarsa1", "sarsa2"):
    print(f"{method:10} {max(steps_per_second(method, seed) for seed in range(SEEDS)) / 1e6:5.1f} M steps/s")
seconds = min(command_seconds() for _ in range(COMMAND_ROUNDS))
print(f"tlrl reproduce capture: {seconds:.1f} s by the clock, best of {COMMAND_ROUNDS}")
