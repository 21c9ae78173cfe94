"""Guide and follower learn guidance unattended, each through its own virtual board, camera and controller.

This is `tlrl train guidance --on virtual --unattended`, ended by the world's clock. The ground truth is read
only to report. Seeds from 1000 up were used for tuning.
"""

import argparse
import math
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from tlrl_embedded.runs import starting, training
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.environments.robot import RobotEnvironment
from tlrl_embedded.runs.environments.robot_episodes import RobotEpisode
from tlrl_embedded.runs.saving.folder import RunFolder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--short", action="store_true", help="two minutes, to check that it runs")
parser.add_argument("--hours", type=float, default=8.0)
parser.add_argument("--on", choices=["virtual", "sim"], default="virtual")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
total, parts = (120.0, 1) if arguments.short else (3600 * arguments.hours, 8)


class TimeIsUp(Exception):  # noqa: N818
    pass


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


class Measured(RobotEnvironment):
    part = 1
    rows: list[tuple[bool, float, float]] = []  # noqa: RUF012

    @contextmanager
    def episode(self, random: np.random.Generator) -> Iterator[RobotEpisode]:
        with super().episode(random) as episode:
            assert episode.rig.scene is not None
            world = episode.rig.scene.world
            off_centre = math.hypot(world.partner.pose.x, world.partner.pose.y)
            yield episode
            self.rows.append((episode.succeeded(), episode.seconds(), off_centre))
        if world.time >= total * self.part / parts:
            self.report(world.time)
            if self.part == parts:
                raise TimeIsUp
            self.part += 1

    def report(self, seconds: float) -> None:
        success, lengths, off_centre = np.array(self.rows).T
        self.rows.clear()
        print(
            f"{seconds / 3600:5.2f}{len(success):10}{success.mean():9.1%}{lengths.mean():10.1f}"
            f"{off_centre.mean():9.3f}{off_centre.max():7.3f}"
            f"{self.health()['unattended']['times_stuck']:7}{resident_mib():9.1f}",
            flush=True,
        )


given = {"task": "guidance", "on": arguments.on, "seed": arguments.seed, "episodes": 100_000}
policies = starting.start_anew(Config.parse(given, "the benchmark"))
print("Each row covers the time since the row before. Off centre: the follower as an episode starts, in m.")
print("hours  episodes  success  length s  off centre, most  stuck  RSS MiB")
with tempfile.TemporaryDirectory() as scratch, RunFolder(Path(scratch)) as folder, suppress(TimeIsUp):
    training.train(policies, folder, Conditions(unattended=True, environment=Measured), fresh=True)
print(f"{time.process_time():.0f} s of CPU")
