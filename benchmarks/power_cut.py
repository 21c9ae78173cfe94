"""Kills training runs at random moments, fills their disk, and checks what can be resumed.

A kill leaves the kernel's cache whole, so this cannot show that a disk honours fsync.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

import numpy as np

from tlrl_embedded.cli.main import tlrl
from tlrl_embedded.runs import checkpoints, training
from tlrl_embedded.runs.folder import RunFolder
from tlrl_embedded.runs.policy import Policy

MOST_LOST_SECONDS = 30
DEVICES = Path(__file__).with_name("power_cut_robot.py").resolve()
TASK = ["train", f"{DEVICES}:Logged"]
ROBOT = [*TASK, "--on", "hardware", "--yes", "--robot", "robot.toml", "--out", "run"]
FORK = multiprocessing.get_context("fork")


def start(arguments: list[str], folder: Path, eager: bool = False) -> BaseProcess:
    """A fork, which need not import anything again. An `eager` one does little but write checkpoints."""

    def run() -> None:
        os.chdir(folder)
        with Path("output.log").open("w") as output:
            for stream in sys.stdout, sys.stderr:
                os.dup2(output.fileno(), stream.fileno())
        if eager:
            checkpoints.SHORTEST_SECONDS = checkpoints.LONGEST_SECONDS = training.REPORT_SECONDS = 0
        tlrl(arguments)

    process = FORK.Process(target=run, daemon=True)
    process.start()
    return process


def finish(process: BaseProcess, folder: Path, status: int = 0) -> str:
    process.join()
    output = (folder / "output.log").read_text()
    assert process.exitcode == status, output
    return output


def kill(process: BaseProcess, folder: Path) -> None:
    process.kill()
    finish(process, folder, status=-9)


def saved(folder: Path) -> Policy | None:
    """As `--resume` loads it. A kill must never make it fall back."""
    run = RunFolder(folder / "run")
    return run.load(warn=sys.exit)[0] if run.holds_run() else None


def moves(folder: Path) -> int:
    policy = saved(folder)
    return 0 if policy is None else int(policy.learner.to_archive().header["learner"]["ledger"]["moves"])


def rewards(folder: Path) -> list[float]:
    """When each was given, since the last call."""
    log = folder / "rewards.log"
    times = [float(line) for line in log.read_text().split()] if log.exists() else []
    log.unlink(missing_ok=True)
    return times


def robot_in(folder: Path, rate: int = 10) -> Path:
    folder.mkdir()
    device = json.dumps(f"{DEVICES}:Board")
    (folder / "robot.toml").write_text(f"board.robot = {device}\ncamera = {{eye = {device}, rate = {rate}}}")
    return folder


def kill_robots(scratch: Path, robots: int, lives: int, longest: float) -> None:
    """In real time, with the usual checkpoints, and episodes of a minute."""
    lost, folders = [], [robot_in(scratch / f"robot{number}") for number in range(robots)]
    living = {}

    def revive(folder: Path, left: int) -> None:
        process = start([*ROBOT, *["--resume"] * (saved(folder) is not None)], folder)
        living[folder] = time.monotonic() + random.uniform(0, longest), process, moves(folder), left

    for folder in folders:
        revive(folder, lives)
    while living:
        folder = min(living, key=lambda folder: living[folder][0])
        due, process, before, left = living.pop(folder)
        time.sleep(max(0, due - time.monotonic()))
        killed_at = time.monotonic()
        kill(process, folder)
        kept = moves(folder) - before
        assert kept >= 0
        unsaved = rewards(folder)[kept:]
        lost.append(killed_at - unsaved[0] if unsaved else 0.0)
        if left > 1:
            revive(folder, left - 1)
    print(f"{len(lost)} kills of a robot: all load; lost {np.median(lost):.1f} s, at most {max(lost):.1f} s")
    assert max(lost) <= MOST_LOST_SECONDS


def kill_writers(scratch: Path, kills: int) -> None:
    """A simulated run that is nearly always writing. One life in four starts with --overwrite."""
    folder, line = scratch / "writer", ["train", "capture", "--out", "run"]
    folder.mkdir()
    in_a_write = in_a_start = 0
    for _ in range(kills):
        how = [random.choice(["--overwrite", *["--resume"] * 3])] if saved(folder) else []
        process = start([*line, "--episodes", "10000000", *how], folder, eager=True)
        time.sleep(random.uniform(0, random.choice([0.06, 0.3])))
        kill(process, folder)
        drafts = list(folder.glob("run/.tlrl-*"))
        assert len(drafts) <= 1
        in_a_write += bool(drafts)
        in_a_start += (folder / "run/.starting").exists()
    policy = saved(folder)
    episodes = ["--episodes", str(100 + (len(policy.history) if policy else 0))]
    finish(start([*line, *episodes, *["--resume"] * bool(policy)], folder), folder)
    finish(start([*line, *episodes, "--out", "unbroken"], folder), folder)
    with np.load(folder / "run/policy.npz") as ours, np.load(folder / "unbroken/policy.npz") as theirs:
        assert all(ours[name].tobytes() == theirs[name].tobytes() for name in theirs)
    assert not list(folder.glob("run/.*"))
    print(
        f"{kills} kills of a simulated run, {in_a_write} in a write and {in_a_start} in a start: "
        "all load, and the end equals an unbroken run's"
    )


@contextmanager
def small_disk(path: Path) -> Iterator[bool]:
    path.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tlrl", path]).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", path], check=True)


def fill_the_disk(scratch: Path) -> None:
    folder = robot_in(scratch / "full")
    with small_disk(folder / "run") as mounted:
        if not mounted:
            print("Full disk: skipped, since mounting a tmpfs needs root")
            return
        process = start(ROBOT, folder)
        while process.is_alive() and not (folder / "rewards.log").exists():
            time.sleep(0.1)
        with suppress(OSError), (folder / "run/filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(4096)):
                pass
        assert shutil.disk_usage(folder / "run").free == 0
        message = finish(process, folder, status=1).splitlines()[-1]
        given, kept = len(rewards(folder)), moves(folder)
        print(f"Full disk: {kept} of {given} moves saved. {message}")
        assert kept == given
        (folder / "run/filler").unlink()
        finish(start([*ROBOT, "--resume", "--episodes", "1", "--set", "time_limit=1"], folder), folder)
        assert moves(folder) == kept + 2


def time_the_ticks(scratch: Path, seconds: int) -> None:
    """At 100 Hz with a full memory: with no checkpoint in the episode, then one after each decision."""
    folder = robot_in(scratch / "ticks", rate=100)
    finish(start([*TASK, "--episodes", "260", "--out", "desk"], folder), folder)
    line = [*ROBOT, "--from", "desk/policy.npz", "--episodes", "1", "--set", f"time_limit={seconds}"]
    for interval, title in (float("inf"), "No checkpoints"), (0, "Checkpoints"):
        usual, checkpoints.LONGEST_SECONDS = checkpoints.LONGEST_SECONDS, interval
        finish(start([*line, "--overwrite", "--no-record"], folder), folder)
        checkpoints.LONGEST_SECONDS = usual
        times = json.loads((folder / "run/summary.json").read_text())["latency_ms"]
        print(f"{title}, in ms:", *(f"{stage} {times[stage]}" for stage in ("late", "plan")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="a few kills, in about half a minute")
    short = parser.parse_args().short
    sys.stdout.reconfigure(line_buffering=True)
    random.seed(0)
    with tempfile.TemporaryDirectory() as name, chdir(name):
        tlrl([*TASK, "--episodes", "1", "--out", "imports"], standalone_mode=False)
        kill_writers(Path(name), 20 if short else 200)
        kill_robots(Path(name), *((4, 1, 13) if short else (25, 8, 45)))
        fill_the_disk(Path(name))
        if not short:
            time_the_ticks(Path(name), 20)
