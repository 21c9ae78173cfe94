"""The default method, from the command line."""

import json
import re
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

from tlrl_embedded import Learner

TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi-"))


@pytest.mark.parametrize(
    ("task", "episodes", "trials", "least"),
    [
        ("guidance", 100, 20, 0.8),
        ("capture", 1000, 10_000, 0.34),
        ("gym:FrozenLake-v1", 500, 200, 0.6),
        ("gym:CliffWalking-v1", 100, 5, 1),
        (f"gym:{TAXI}", 300, 40, 0.8),
    ],
)
def test_it_learns_in_few_episodes(tlrl, task, episodes, trials, least):
    tlrl(f"train {task} --episodes {episodes} --out run")
    assert json.loads(tlrl(f"run run/policy.npz --episodes {trials} --json").stdout)["success_rate"] >= least


@pytest.mark.parametrize("task", ["guidance", "capture", "gym:FrozenLake-v1", f"gym:{TAXI}"])
def test_it_resumes_exactly_with_a_memory_that_has_wrapped(tlrl, contents, task):
    tlrl(f"train {task} --set memory=12 --episodes 4 --out run")
    tlrl(f"train {task} --resume --episodes 7 --out run")
    tlrl(f"train {task} --set memory=12 --episodes 7 --out unbroken")
    assert contents("run/policy.npz") == contents("unbroken/policy.npz")


def test_its_settings_reach_the_learner_and_no_other_method(tlrl, refused):
    given = {"prior": 7, "replays": 11, "memory": 99}
    tlrl("train capture --episodes 30 --out run", *(f"--set={key}={value}" for key, value in given.items()))
    assert {key: getattr(Learner.load("run/policy.npz"), key) for key in given} == given
    assert tomllib.loads(Path("run/config.toml").read_text())["tuning"].items() >= given.items()
    assert "prior is a setting of efficient" in refused(
        "train capture --method two-layer --set prior=0.5 --out other"
    )
    assert "prior" in refused("train capture --set prior=0 --out other")
    assert not Path("other").exists()


def test_the_demo_learns_films_and_says_how_long_the_robot_took(tlrl, rows, monkeypatch):
    monkeypatch.setattr("tlrl_embedded.cli.learn.DEMO_TRIALS", 1)
    monkeypatch.setattr("tlrl_embedded.cli.learn.DEMO_FILMED", 1)
    result = tlrl("demo")
    table = rows("runs/demo")
    assert Image.open("runs/demo/guidance.gif").n_frames > 1
    minutes = sum(float(row["seconds"]) for row in table) / 60
    said = re.match(r"Learning took ([\d.]+) minutes of robot time", result.stdout.splitlines()[-1])
    assert float(said[1]) == pytest.approx(minutes, abs=0.06)
    latest = np.mean([int(row["success"]) for row in table[-max(10, len(table) // 10) :]])
    assert f" {latest:.0%} success" in result.stderr.splitlines()[0]
