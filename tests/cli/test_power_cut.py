"""Kills, damaged files and failing disks. benchmarks/power_cut.py has more kills, and a real full disk."""

import errno
import os
import resource
import shutil
import signal
import threading
from itertools import count
from pathlib import Path

import pytest

from benchmarks.power_cut import ROBOT, moves, rewards, robot_in
from tlrl_embedded.runs import checkpoints
from tlrl_embedded.runs.folder import RunFolder
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.writer_process import WriterProcess

TRAIN = "train capture --method two-layer --out run"
HERE = Path()


@pytest.fixture(autouse=True)
def _no_curve(monkeypatch):
    monkeypatch.setattr("tlrl_embedded.runs.training.draw_curve", lambda *_: None)


@pytest.fixture
def robot(tlrl, monkeypatch):
    """Trains in real time, in an episode of a minute, with a checkpoint due after each decision."""
    monkeypatch.chdir(robot_in(Path("robot")))
    monkeypatch.setattr(checkpoints, "LONGEST_SECONDS", 0.1)
    return lambda *more, status: tlrl("", *ROBOT, *more, status=status)


def moments_of(command, monkeypatch):
    """Copies of the folder before each change to it: all that a kill could leave."""
    numbers, copies, copying = count(), [], threading.Lock()

    def after_a_copy(change):
        def call(*arguments, **options):
            with copying:
                copies.append(shutil.copytree("run", Path(f"moment{next(numbers)}", "run")).parent.absolute())
                return change(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for name in "replace", "link", "unlink", "fsync":
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        command()
    return copies


@pytest.mark.parametrize("overwrite", ["", "--overwrite"])
def test_a_kill_at_any_step_leaves_a_run_to_resume_or_a_folder_to_start_in(
    tlrl, rows, monkeypatch, overwrite
):
    Path("run").mkdir()
    if overwrite:
        tlrl(f"{TRAIN} --episodes 9 --seed 7")
    line = f"{TRAIN} --episodes 5 {overwrite}"
    moments = moments_of(lambda: tlrl(line), monkeypatch)
    unbroken, outcomes = rows("run"), set()
    for moment in moments:
        monkeypatch.chdir(moment)
        seed = Policy.load(Path("run/policy.npz")).seed if RunFolder(Path("run")).holds_run() else None
        outcomes.add(seed)
        assert "Warning" not in tlrl(f"{TRAIN} --resume" if seed == 0 else line).stderr
        assert rows("run") == unbroken
        assert not list(Path("run").glob(".*"))
    assert outcomes == {None, 0}


@pytest.mark.parametrize("links", [True, False])
def test_a_damaged_policy_gives_way_to_the_one_before_and_is_kept(
    tlrl, refused, contents, monkeypatch, links
):
    if not links:
        monkeypatch.setattr(os, "link", lambda *_: fail(errno.EPERM))
    tlrl(f"{TRAIN} --episodes 5")
    tlrl(f"{TRAIN} --episodes 9 --resume")
    unbroken = contents("run/policy.npz")
    os.truncate("run/policy.npz", 100)
    warning = tlrl(f"{TRAIN} --resume").stderr.splitlines()[0]
    assert "cut short" in warning
    assert "policy.npz.previous, which has 5 episodes" in warning
    assert contents("run/policy.npz") == unbroken
    assert Path("run/policy.npz.damaged").stat().st_size == 100

    for name in "run/policy.npz", "run/policy.npz.previous":
        os.truncate(name, 0)
    assert "cannot load run/policy.npz:" in refused(f"{TRAIN} --resume")


@pytest.mark.parametrize("how", ["", "--resume", "--overwrite"])
def test_two_runs_cannot_share_a_folder(refused, how):
    with RunFolder(Path("run")) as first:
        first.prepare()
        assert "another run is using run" in refused(f"{TRAIN} {how}")


def test_a_checkpoint_from_mid_episode_resumes(robot, spawn, wait_for, rows):
    eager = "from tlrl_embedded.runs import checkpoints; checkpoints.LONGEST_SECONDS = 0.1"
    process = spawn("", *ROBOT, python=("-c", f"{eager}; from tlrl_embedded.__main__ import main; main()"))
    wait_for(lambda: moves(HERE))
    process.kill()
    process.wait()
    kept = moves(HERE)
    assert rows("run") == []
    robot("--resume", "--episodes", 1, "--set", "time_limit=0.5", status=0)
    assert moves(HERE) == kept + 1


def fail(number):
    raise OSError(number, os.strerror(number))


def trouble_the_scribe(monkeypatch, trouble):
    """Calls `trouble` with the id of the process that writes a robot's checkpoints, as it starts."""
    start = WriterProcess.__init__
    monkeypatch.setattr(
        WriterProcess, "__init__", lambda self, *given: (start(self, *given), trouble(self._process.pid))[0]
    )


def forbid_writing(pid):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (forbid_writing, "File too large. The run has stopped, and all that it learned is saved"),
        (lambda pid: os.kill(pid, signal.SIGKILL), "has died"),
        (lambda pid: os.kill(pid, signal.SIGSTOP), "the disk has saved nothing"),
    ],
    ids=["full", "dead", "stalled"],
)
def test_a_checkpoint_that_fails_stops_the_robot_and_loses_nothing(robot, monkeypatch, trouble, message):
    if "nothing" in message:
        monkeypatch.setattr(checkpoints, "STALLED_SECONDS", 0.4)
    trouble_the_scribe(monkeypatch, trouble)
    assert message in robot(status=1).stderr
    assert 1 < moves(HERE) == len(rewards(HERE))


def test_a_disk_that_takes_nothing_more_keeps_what_it_had_and_the_loss_is_told(robot, monkeypatch):
    trouble_the_scribe(monkeypatch, forbid_writing)
    monkeypatch.setattr(os, "fsync", lambda _: Path("rewards.log").exists() and fail(errno.EIO))
    assert "s of learning are not saved" in robot("--no-record", status=1).stderr
    assert moves(HERE) == 0


def test_no_run_starts_or_is_overwritten_without_room_for_its_last_save(tlrl, contents, monkeypatch):
    tlrl(f"{TRAIN} --episodes 5")
    before = contents("run/policy.npz")
    monkeypatch.setattr(os, "posix_fallocate", lambda *_: fail(errno.ENOSPC))
    assert "has not started" in tlrl(f"{TRAIN} --overwrite", status=1).stderr
    assert contents("run/policy.npz") == before
