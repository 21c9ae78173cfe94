"""Guide and follower learn guidance unattended, each through its own virtual board, camera and controller.

This is `tlrl train guidance --on virtual --unattended`, ended by the world's clock. The ground truth is read
only to report. Seeds from 1000 up were used for tuning.
"""

import argparse
import math
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from tlrl_embedded import Callback, StopRun, train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--short", action="store_true", help="two minutes, to check that it runs")
parser.add_argument("--hours", type=float, default=8.0)
parser.add_argument("--on", choices=["virtual", "sim"], default="virtual")
parser.add_argument("--method", help="by default the task's")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
total, parts = (120.0, 1) if arguments.short else (3600 * arguments.hours, 8)


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


class Measured(Callback):
    def on_start(self, environment) -> None:
        self.environment, self.part, self.rows = environment, 1, []

    def on_episode_start(self) -> None:
        self.world = self.environment.platform.scene.world
        self.off_centre = math.hypot(self.world.partner.pose.x, self.world.partner.pose.y)

    def on_episode(self, result) -> None:
        self.rows.append((result.success, result.seconds, self.off_centre))
        if self.world.time >= total * self.part / parts:
            self.report(self.world.time)
            if self.part == parts:
                raise StopRun
            self.part += 1

    def report(self, seconds: float) -> None:
        success, lengths, off_centre = np.array(self.rows).T
        self.rows.clear()
        print(
            f"{seconds / 3600:5.2f}{len(success):10}{success.mean():9.1%}{lengths.mean():10.1f}"
            f"{off_centre.mean():9.3f}{off_centre.max():7.3f}"
            f"{self.environment.health()['unattended']['times_stuck']:7}{resident_mib():9.1f}",
            flush=True,
        )


print("Each row covers the time since the row before. Off centre: the follower as an episode starts, in m.")
print("hours  episodes  success  length s  off centre, most  stuck  RSS MiB")
with tempfile.TemporaryDirectory() as scratch:
    given = {"on": arguments.on, "seed": arguments.seed, "episodes": 100_000, "out": scratch}
    train("guidance", method=arguments.method, unattended=True, callbacks=[Measured()], **given)
print(f"{time.process_time():.0f} s of CPU")
