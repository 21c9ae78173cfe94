import json
import sys
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from tlrl_embedded import Learner

TRAIN = "train --method two-layer --out run"

# Cells 10 to 13. Action -1 goes left, 0 stays and 1 goes right; the last cell ends it.
CORRIDOR = """
import gymnasium
from pathlib import Path

Path("imported").touch()

class Corridor(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(4, start=10)
    action_space = gymnasium.spaces.Discrete(3, start=-1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 10
        return self.cell, {}

    def step(self, action):
        assert action in (-1, 0, 1) and not Path("break").exists()
        self.cell = max(10, self.cell + action)
        return self.cell, -1.0, self.cell == 13, False, {}

gymnasium.register("Corridor-v0", Corridor, reward_threshold=-3)
"""


class Endless(gymnasium.Env):
    """Never ends. Its observations alternate between -1 and 3."""

    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, seed=None, options=None):
        self.value = -1
        return self.step(0)[0], {}

    def step(self, action):
        self.value = 2 - self.value
        return np.full(self.observation_space.shape, self.value, np.float32), 0.0, False, False, {}


@pytest.fixture(autouse=True)
def _leave_no_trace(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("corridor", None)
    for name in "Corridor-v0", "Endless-v0":
        gymnasium.registry.pop(name, None)


def register(observations, actions=None):
    actions = Discrete(2) if actions is None else actions
    gymnasium.register("Endless-v0", lambda: Endless(observations, actions), disable_env_checker=True)


def test_offsets_are_learned_and_a_policy_imports_nothing_unasked(tlrl, refused):
    Path("corridor.py").write_text(CORRIDOR)
    task = "gym:corridor:Corridor-v0"
    tlrl(f"{TRAIN} {task} --episodes 40")
    Path("imported").unlink()
    del sys.modules["corridor"], gymnasium.registry["Corridor-v0"]
    assert f"--task {task}" in refused("run run/policy.npz")
    assert not Path("imported").exists()
    summary = json.loads(tlrl(f"run run/policy.npz --task {task} --json").stdout)
    assert summary == {"episodes": 100, "success_rate": 1, "mean_steps": 3, "mean_reward": -3}
    Path("break").touch()
    assert "corridor.py, line 17: AssertionError" in refused(f"run run/policy.npz --task {task}")


def test_useless_ranges_are_estimated_and_the_policy_keeps_them(tlrl, refused, rows):
    register(Box(np.float32([-5, -np.inf, -1e6, -2, -np.inf]), np.float32([5, np.inf, 1e6, 3e38, np.inf])))
    tlrl(f"{TRAIN} gym:Endless-v0 --episodes 1 --set gym.ranges.x4=[0,7]")
    learner = Learner.load("run/policy.npz")
    assert [(axis.low, axis.high) for axis in learner.axes] == [(-5, 5), (-2, 4), (-2, 4), (-2, 4), (0, 7)]
    assert learner.gamma == 0.99
    assert rows("run")[0]["steps"] == "1000"
    config = tomllib.loads(Path("run/config.toml").read_text())
    assert config["gym"]["ranges"]["x1"] == [-2, 4]
    assert "robot" not in config
    assert "keeps the gym.ranges" in refused("run run/policy.npz --set gym.ranges.x4=[0,8]")
    assert "5.0 steps" in tlrl("run run/policy.npz --set gym.max_steps=5").stdout


def test_only_a_task_of_lasting_has_its_declared_ranges_narrowed():
    from tlrl_embedded.tasks.gym.spaces import axes_of

    cart = axes_of(gymnasium.make("CartPole-v1"), 2, {})[0]
    assert -2.4 < cart.low < 0 < cart.high < 2.4  # It declares 4.8, and ends at 2.4.
    car = axes_of(gymnasium.make("MountainCar-v0"), 3, {})[0]
    assert (car.low, car.high) == pytest.approx((-1.2, 0.6))  # Random play never nears the goal at 0.5.


@pytest.mark.parametrize(("numbers", "actions"), [(1, 2), (6, 3), (8, 4), (64, 18), (64, 4096)])
def test_the_tables_cover_every_axis_and_stay_small(numbers, actions):
    from tlrl_embedded.tasks.gym.spaces import axes_of, layers_of

    ranges = {f"x{number}": (0, 1) for number in range(numbers)}
    axes = axes_of(Endless(Box(0, 1, (numbers,)), Discrete(actions)), actions, ranges)
    learner = Learner(axes, layers_of(axes, actions), actions)
    assert {name for layer in learner.layers for name in layer.axis_names} == ranges.keys()
    assert sum(table.nbytes for table in learner.tables) <= 2**26


def test_a_resumed_run_equals_an_unbroken_one(tlrl, contents):
    tlrl(f"{TRAIN} gym:CartPole-v1 --episodes 4")
    tlrl(f"{TRAIN} gym:CartPole-v1 --episodes 9 --resume")
    tlrl("train gym:CartPole-v1 --method two-layer --episodes 9 --out unbroken")
    assert contents("run/policy.npz") == contents("unbroken/policy.npz")


def test_success_in_taxi_is_a_delivery_however_long_the_ride(tlrl, rows):
    taxi = next(name for name in gymnasium.registry if name.startswith("Taxi-"))
    tlrl(f"{TRAIN} gym:{taxi} --episodes 100")
    ended_early = [row for row in rows("run") if int(row["steps"]) < 200]
    assert any(float(row["reward"]) < 8 for row in ended_early)
    assert {row["success"] for row in ended_early} == {"1"}
    assert any(row["success"] == "0" for row in rows("run"))


def test_success_in_frozen_lake_is_the_goal_and_not_a_hole(tlrl, rows):
    tlrl("train gym:FrozenLake-v1 --method random --episodes 300 --out run")
    assert {(row["reward"], row["success"]) for row in rows("run")} == {("0", "0"), ("1", "1")}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gym:Pendulum-v1", "actions are continuous"),
        ("gym:Blackjack-v1", "Tuple"),
        ("gym:CartPol-v1", "Did you mean"),
        ("gym:absent:Thing-v0", "absent"),
        ("gym:", "cannot make"),
        ("gym:a:b:c", "cannot make"),
        ("gym:CartPole-v1 --on virtual", "no robot"),
        ("gym:CartPole-v1 --on hardware", "no robot"),
        ("gym:CartPole-v1 --robot robot.toml", "no robot"),
        ("gym:CartPole-v1 --set time_limit=5", "unknown key 'time_limit'"),
        ("gym:CartPole-v1 --set follower.push=1", "`gym.`"),
        ("gym:CartPole-v1 --set gym.ranges.x4=[0,1]", "x0, x1, x2, x3"),
        ("gym:CartPole-v1 --set gym.ranges.x0=[1,0]", "less than"),
        ("gym:CartPole-v1 --method scripted", "no scripted policy"),
    ],
)
def test_what_cannot_be_learned_is_refused(refused, line, cause):
    Path("robot.toml").touch()
    assert cause in refused(f"{TRAIN} {line}")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("spaces", "cause"),
    [((Box(0, 255, (84, 84, 3)),), "images"), ((Box(0, 1), MultiDiscrete([2, 2])), "MultiDiscrete")],
)
def test_other_spaces_are_refused(refused, spaces, cause):
    register(*spaces)
    assert cause in refused(f"{TRAIN} gym:Endless-v0")


def test_a_missing_gymnasium_is_named_with_its_remedy(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    assert "pip install gymnasium" in refused(f"{TRAIN} gym:CartPole-v1")
