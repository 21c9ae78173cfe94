"""Memory and latency of `tlrl train guidance --on hardware` under its defaults, which record and checkpoint.

The board is `tlrl emulate` on a pty, and the camera a video. With --busy, other programs want every core.
With --experienced, it starts from a policy whose memory is full, as after four hours on a robot.
"""

import json
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import TLRL, every_core_busy, stand_in_robot

from tlrl_embedded.runs.health import describe

# The longer one is past the first checkpoint in mid-episode.
EPISODES, SECONDS = (1, 2) if "--short" in sys.argv else (2, 14)


def family(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [
        pid,
        *(member for file in lists for child in file.read_text().split() for member in family(child)),
    ]


def megabytes(pid: int, kind: str) -> float:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{kind}:")) * 1024 / 1e6


with TemporaryDirectory() as scratch, stand_in_robot(Path(scratch), EPISODES * SECONDS + 30) as robot:
    out = Path(scratch, "run")
    line = f"train guidance --on hardware --yes --episodes {EPISODES} --set time_limit={SECONDS}"
    if "--experienced" in sys.argv:
        subprocess.run(
            [*TLRL, "train", "guidance", "--episodes", "1200", "--out", f"{scratch}/old"], check=True
        )
        line += f" --from {scratch}/old/policy.npz"
    peaks = {}
    with (
        every_core_busy(2) if "--busy" in sys.argv else nullcontext(),
        subprocess.Popen(
            [*TLRL, *line.split(), "--robot", robot, "--out", out],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as run,
    ):
        while run.poll() is None:
            with suppress(OSError):  # A process has just ended.
                sizes = [(megabytes(pid, "Rss"), megabytes(pid, "Pss")) for pid in family(run.pid)]
                phase = "Drawing the curve" if (out / "summary.json").exists() else "Learning"
                peaks[phase] = max(
                    peaks.get(phase, sizes), sizes, key=lambda each: sum(rss for rss, _ in each)
                )
            time.sleep(0.2)
        if run.returncode:
            sys.exit(run.stderr.read())
    print(describe(json.loads((out / "summary.json").read_text())))
for phase, sizes in peaks.items():
    resident, proportional = zip(*sizes, strict=True)
    parts = " + ".join(f"{size:.0f}" for size in resident)
    print(f"{phase}: at most {sum(resident):.0f} MB RSS ({parts}), {sum(proportional):.0f} MB PSS")
