"""How long each command and each `--on` takes from start to exit, at a small size and at ten times that.

Words on the command line pick the rows that hold them. --short runs only the small size, and unless
words are given, only a few rows.
Not here: `flash` and `emulate` (see firmware.py and link.py), and `drive`, which waits for a person.
"""

import os
import resource
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import TLRL, stand_in_robot

SHORT = "--short" in sys.argv
WORDS = [word for word in sys.argv[1:] if word != "--short"]
OUT = "--out out{run}"
BRIEF = f"--episodes 1 --set time_limit={{n}} {OUT}"
# Each line with the small value of its {n}, if it has one.
STARTS = [("-c 'import tlrl_embedded'", 0), ("-c 'from tlrl_embedded import Learner'", 0), ("--help", 0)]
QUICK = [
    *STARTS,
    (f"train guidance --episodes {{n}} {OUT}", 10),
    ("run taught/policy.npz --episodes {n}", 20),
    ("run taught/policy.npz --on virtual --episodes {n}", 1),
]
SLOW = [
    (f"train guidance --method two-layer --episodes {{n}} {OUT}", 100),
    (f"train guidance --episodes 10 --seeds {{n}} {OUT}", 2),
    (f"train approach --episodes {{n}} {OUT}", 10),
    (f"train capture --episodes {{n}} {OUT}", 500),
    (f"train capture --method two-layer --seeds {{n}} {OUT}", 10),
    (f"train pursuit --episodes {{n}} {OUT}", 100),
    (f"train gym:CartPole-v1 --episodes {{n}} {OUT}", 20),
    (f"train guidance --method random --on virtual {BRIEF}", 30),
    (f"train guidance --method random --on avr {BRIEF}", 2),
    (f"train guidance --on bench --wheels-up --robot robot.toml {BRIEF}", 1),
    (f"train guidance --on hardware --yes --robot robot.toml {BRIEF}", 1),
    ("follow --robot robot.toml --seconds {n}", 1),
    ("replay {recording} --out replay{run}.mp4", 3),
    ("see {videos}", 1),
    ("explain taught/policy.npz", 0),
    ("explain taught/policy.npz --rules", 0),
    (f"reproduce capture --method two-layer --seeds {{n}} {OUT}", 2),
    (f"sweep guidance --vary gamma=0.9,0.95 --episodes 5 --seeds {{n}} {OUT}", 1),
    ("doctor --on virtual", 0),
    ("service guidance --out taught", 0),
    ("bench", 0),
    (f"demo {OUT}", 0),
]
ROWS = [row for row in QUICK + SLOW if not WORDS or any(word in row[0] for word in WORDS)]
if SHORT and not WORDS:
    ROWS = QUICK


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(line: str) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    command = [*([sys.executable] if line.startswith("-c") else TLRL), *shlex.split(line)]
    started, used = time.perf_counter(), cpu_seconds()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{line}\n{done.stderr}")
    return time.perf_counter() - started, cpu_seconds() - used


def filled(line: str, n: int) -> str:
    if "{recording}" in line:
        timed(f"train guidance --on virtual --record --episodes 1 --set time_limit={n} --out recorded{n}")
    recording, videos = f"recorded{n}/recordings/0001.mcap", "camera.avi " * n
    return line.format(n=n, run=time.monotonic_ns(), recording=recording, videos=videos)


with TemporaryDirectory() as scratch, ExitStack() as stack:
    os.chdir(scratch)
    # An installed package has its bytecode, so keep some even where the environment says not to.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", scratch)
    timed("train guidance --out taught")
    if any(row in SLOW for row in ROWS):
        stack.enter_context(stand_in_robot(Path(scratch), 20))
    for line, small in ROWS:
        repeats = 5 if (line, small) in STARTS else 1
        print(line.replace(OUT, "").replace("{n}", "N"))
        for n in [small, 10 * small] if small and not SHORT else [small]:
            wall, cpu = min(timed(filled(line, n)) for _ in range(repeats))
            print(f"  {f'N = {n}' if n else '':10}{wall:7.2f} s {cpu:7.2f} s of CPU", flush=True)
